#!/bin/sh
# Runs as root in the cluster's VM. $1 is the kubelet's port. Pods can reach a canary at 192.0.2.1:7000.
set -eu
start() { setsid -f "$@" </dev/null >"/run/$1.log" 2>&1; }
modprobe -a overlay bridge veth
mount --make-rshared /
mkdir -p /etc/cni/net.d /etc/containerd /run/canary
echo canary >/run/canary/index.html
: >>/etc/resolv.conf
echo 0123456789abcdef0123456789abcdef >/etc/machine-id

cat >/etc/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "192.0.2.0/24"}}]}
END
cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "127.0.0.1:1/bare:1"
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes]
runc.runtime_type = "io.containerd.runc.v2"
other.runtime_type = "io.containerd.runc.v2"
END
cat >/etc/kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
port: $1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
makeIPTablesUtilChains: false
runtimeRequestTimeout: 10m
END

start busybox httpd -f -p 7000 -h /run/canary
start containerd
until ctr version >/dev/null 2>&1; do sleep 1; done
for image in /images/*.tar; do ctr --namespace k8s.io images import "$image"; done
start kubelet --config /etc/kubelet.yaml --kubeconfig /images/kubeconfig --hostname-override localhost \
  --node-ip 192.168.5.15 --housekeeping-interval 60s
