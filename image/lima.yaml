# The Lima template of every lanekeep VM. `lane` fills in each name between at signs, and then checks what
# Lima made of it.
vmType: @TYPE@
arch: @ARCH@
cpus: @CPUS@
memory: @MEMORY@
disk: @DISK@
images:
  - location: @IMAGE@
    arch: @ARCH@
    kernel:
      location: @KERNEL@
      cmdline: @CMDLINE@
    initrd:
      location: @INITRD@
firmware:
  legacyBIOS: @BIOS@
vmOpts:
  qemu:
    cpuType:
      @ARCH@: @CPU@
user: {name: lima, uid: 1000, home: /var/lib/lanekeep/admin, shell: /bin/bash, comment: lima}

# Nothing of the host's is shared.
plain: true
mounts: []
containerd: {system: false, user: false}
propagateProxyEnv: false
hostResolver: {enabled: false}
timezone: UTC
ssh:
  localPort: @PORT@
  overVsock: false
  loadDotSSHPubKeys: false
  forwardAgent: false
  forwardX11: false
  forwardX11Trusted: false
