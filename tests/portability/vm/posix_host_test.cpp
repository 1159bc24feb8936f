#include <csignal>

#include "tests/broker/rig/servers.hpp"
#include "tests/portability/posix_install.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

class PosixHost : public NeedsVm {};

TEST_F(PosixHost, RunsAVmLaneFromAnImageBuiltElsewhereAndAppliesIt) {
  VmSpace space;
  use_posix_install(space);
  EXPECT_THAT(space.sh("lane run --vm -- true"), IsRefusedWith(guest_tools_place(space)));
  add_guest_tools(space);

  const Servers servers(space);
  space.ok(
      "git clone -q --bare . $SERVERS/www/sample.git; git -C $SERVERS/www/sample.git update-server-info");
  space.environment["GIT_SSL_CAINFO"] = space.environment["SSL_CERT_FILE"] = space.environment["CA"];
  const auto run = space.sh(servers.expand(R"sh(
      lane run --vm --name far --run-dir ~/run --allow-net host.lane.internal:{HTTPS} --purpose test -- sh -ec '
        git clone -q https://host.lane.internal:{HTTPS}/sample.git "$TMPDIR/sample"
        cp "$TMPDIR/sample/README.md" fetched')sh"));
  ASSERT_THAT(run, Exits(0));
  EXPECT_EQ(space.ok("jq -r .contract.seal.status ~/run/manifest.json"), "enforced\n");
  EXPECT_THAT(space.sh("lane apply far"), Exits(0));
  EXPECT_EQ(space.read("fetched"), "sample\n");
  EXPECT_THAT(space.remains(), IsEmpty());
}

// vz has a virtio console and no other, and gives Lima's settings as a second disk.
TEST_F(PosixHost, TheGuestBootsWithTheDevicesOfVz) {
  VmSpace space;
  const auto qemu = concat("qemu-system-", image::kHostArchitecture.qemu);
  space.fake(qemu, concat(R"sh(for word; do
      shift
      case $word in
        scsi-cd,*) word=virtio-blk-pci,drive=cdrom0,addr=0x10 ;;
        chardev:char-serial) word=null ;;
        virtconsole,*) word=virtconsole,chardev=char-serial ;;
        root=*) word=$(echo "$word" | sed 's/console=[^ ]*/console=hvc0/') ;;
      esac
      set -- "$@" "$word"
    done
    exec )sh",
                          trim(space.ok("command -v " + qemu)), " \"$@\""));
  space.environment["VM"] = trim(space.ok("lane vm create"));
  EXPECT_EQ(space.ok("lane vm exec $VM -- sh -c 'cut -d \" \" -f 1 /proc/consoles; findmnt -no SOURCE "
                     "/mnt/lima-cidata'"),
            "hvc0\n/dev/vdb\n");
}

TEST_F(PosixHost, QemuDoesNotOutliveItsKeeper) {
  VmSpace space;
  use_posix_install(space);
  add_guest_tools(space);
  auto lane = space.start("lane", "lane run --vm -- sh -c 'echo running; sleep 600'");
  space.await_log("lane", "running");
  // Stopped, `lane` cannot be what ends QEMU.
  lane.signal(SIGSTOP);
  const auto qemu = concat("$(pgrep -f '^[^ ]*/qemu-system-.*", space.vm_folders(), "/')");
  space.ok(concat("kill -KILL $(ps -o ppid= -p ", qemu, ')'));
  await("QEMU's end", [&] { return space.sh("echo " + qemu).out == "\n"; });
  lane.signal(SIGCONT);
  EXPECT_EQ(must(lane.wait()), 125) << space.log("lane");
  EXPECT_THAT(space.remains(), IsEmpty());
}

}  // namespace
}  // namespace lanekeep::test
