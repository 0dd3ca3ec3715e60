# Nightly work goes to member-2, and to member-1 only when that cannot take it.
apiVersion: bobbin.dev/v1alpha1
kind: RoutingPolicy
metadata: {name: root.nightly}
spec:
  type: Priority
  members:
    - {name: member-2, weight: 2}
    - {name: member-1, weight: 1}
