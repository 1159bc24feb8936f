#!/usr/bin/env bash
# engine_calls.sh MACHINE FOLDER: the peer of machines.sh. FOLDER has `asked` and `tools.tar`.
set -euo pipefail
machine=$1 work=$2 tree=/.lanekeep/run/tree

# Prints the pod's name once its status has a running container in that list.
await() {
  exec 3< <(exec kubectl get pods --selector "job-name=$job" --watch \
    --output "jsonpath={.metadata.name} {.status.$1[0].state.running}{'\n'}")
  local watch=$! pod running
  while read -r pod running <&3 && [ -z "$running" ]; do :; done
  kill $watch
  echo "$pod"
}

if [ "$machine" = kubernetes ]; then
  kubectl config view --minify >/dev/null
  read -r job uid < <(kubectl create --validate=false --filename "$work/asked" \
    --output "jsonpath={.metadata.name} {.metadata.uid}{'\n'}")
  kubectl create --validate=false --filename - <<END
{"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": {"podSelector": {"matchLabels": {"job-name": "$job"}}},
 "metadata": {"name": "$job", "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": "$job", "uid": "$uid"}]}}
END
  kubectl exec --stdin --container tools "$(await initContainerStatuses)" -- \
    sh -c 'tar -x -C /furniture && : >/furniture/ready && kill -USR1 1' <"$work/tools.tar" || true
  inside=(kubectl exec --stdin --container lane "$(await containerStatuses)" --)
  remove=(kubectl delete job "$job" --wait=false)
else
  read -ra asked <"$work/asked"
  name=$("$machine" create "${asked[@]}")
  "$machine" container inspect "$name"
  "$machine" cp - "$name:/" <"$work/tools.tar"
  "$machine" start "$name"
  inside=("$machine" exec --interactive "$name")
  remove=("$machine" rm --force --volumes "$name")
  [ "$machine" != podman ] || inside=(podman exec --detach-keys= --interactive "$name") remove+=(--time 0)
fi
tar -c -- .git * | "${inside[@]}" tar -x -C $tree
"${inside[@]}" sh -c "echo >>$tree/0/0/0.c" </dev/null
"${inside[@]}" tar -c -C $tree 0/0/0.c </dev/null >"$work/result.tar"
"${remove[@]}"
