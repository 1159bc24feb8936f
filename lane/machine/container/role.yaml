# All that `lane run --on kubernetes` needs, in one namespace. Whoever has this role can also run a command in any
# pod there, so give lanes a namespace of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lanekeep
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create]
  # To wait for the pod, to check what was admitted, and to say why it ended.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  # The lane's channel. A WebSocket is opened by GET.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Only an event says that a quota or Pod Security has refused the pod.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
