# shellcheck shell=bash disable=SC2154,SC2034 # with.sh sets $work and $rig, and reads LANEKEEP_TEST_ON.
# A real cluster, for with.sh. Its control plane listens on this machine's loopback, and its one node is a sealed VM.
# Its network plug-in enforces no NetworkPolicy. Lanes run as `operator`, who has only the role that we ship, in a
# namespace that enforces the `restricted` level. The context `admin` may do anything.

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }
admin() { kubectl --context admin --cache-dir "$work/cache" "$@"; }

start_control_plane() { # PORT
  local etcd peers
  etcd=http://127.0.0.1:$(free_port) peers=http://127.0.0.1:$(free_port)
  in_background etcd "$programs/etcd" --data-dir "$work/etcd" --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peers" --initial-advertise-peer-urls "$peers" --initial-cluster "default=$peers"
  openssl genrsa -out "$work/accounts.pem" 2048 2>/dev/null
  local admin_token operator_token
  admin_token=$(openssl rand -hex 16) operator_token=$(openssl rand -hex 16)
  printf '%s,admin,1,system:masters\n%s,operator,2\n' "$admin_token" "$operator_token" >"$work/tokens.csv"
  in_background apiserver "$programs/kube-apiserver" --etcd-servers "$etcd" --cert-dir "$work/certificates" \
    --bind-address 127.0.0.1 --secure-port "$1" --advertise-address 192.0.2.254 --endpoint-reconciler-type none \
    --service-cluster-ip-range 198.51.100.0/24 --token-auth-file "$work/tokens.csv" --authorization-mode RBAC \
    --service-account-issuer lanes.test --service-account-key-file "$work/accounts.pem" \
    --service-account-signing-key-file "$work/accounts.pem" --kubelet-preferred-address-types Hostname
  patiently test -s "$work/certificates/apiserver.key"
  jq -n --arg server "https://127.0.0.1:$1" --rawfile authority "$work/certificates/apiserver.crt" \
    --arg admin "$admin_token" --arg operator "$operator_token" '{
      apiVersion: "v1", kind: "Config", "current-context": "operator",
      clusters: [{name: "test", cluster: {server: $server, "certificate-authority-data": ($authority | @base64)}}],
      users: [{name: "admin", user: {token: $admin}}, {name: "operator", user: {token: $operator}}],
      contexts: [("admin", "operator") | {name: ., context: {cluster: "test", user: ., namespace: "lanes"}}]
    }' >"$work/kubeconfig"
  jq '."current-context" = "admin"' "$work/kubeconfig" >"$work/images/kubeconfig"
  aim KUBECONFIG="$work/kubeconfig"
  patiently admin get --raw /readyz
  in_background controllers "$programs/kube-controller-manager" --kubeconfig "$work/images/kubeconfig" --leader-elect=false \
    --secure-port 0 --node-monitor-grace-period 30m
  in_background scheduler "$programs/kube-scheduler" --kubeconfig "$work/images/kubeconfig" --leader-elect=false --secure-port 0
}

set_up_cluster() {
  [ -n "${LANEKEEP_TEST_KUBERNETES-}" ] || lacking Kubernetes
  needs python3 openssl
  local programs=$LANEKEEP_TEST_KUBERNETES api kubelet name added=()
  ln -s "$programs/kubectl" "$work/bin"
  api=$(free_port) kubelet=$(free_port)
  for name in bridge host-local loopback; do added+=(--add "$programs/../lib/cni/$name:/opt/cni/bin/$name"); done
  boot_vm 8GiB test-node --add "$programs/kubelet" "${added[@]}"
  start_control_plane "$api"
  in_vm tee /images/kubeconfig <"$work/images/kubeconfig" >/dev/null
  forward -R "$api:127.0.0.1:$api" -L "127.0.0.1:$kubelet:127.0.0.1:$kubelet"
  in_vm sh -s "$kubelet" <"$rig/node.sh" >"$work/node.log" 2>&1

  admin create namespace lanes >/dev/null
  admin label namespace lanes pod-security.kubernetes.io/enforce=restricted >/dev/null
  admin create --filename "$build/share/lanekeep/kubernetes/role.yaml" >/dev/null
  admin create rolebinding lanekeep --role lanekeep --user operator >/dev/null
  echo '{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "other"}, "handler": "other"}' |
    admin create --filename - >/dev/null
  patiently admin wait --for condition=Ready --timeout 1s node/localhost
  patiently admin get serviceaccount default
  aim LANEKEEP_INIT_IMAGE=127.0.0.1:1/tools:1
  LANEKEEP_TEST_ON='--on kubernetes --image 127.0.0.1:1/tools:1'
}
