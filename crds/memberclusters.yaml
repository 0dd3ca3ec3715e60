---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: memberclusters.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: MemberCluster
    plural: memberclusters
    shortNames:
    - bmc
    singular: membercluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .status.capacity.cpu
      name: CPU
      type: string
    - jsonPath: .status.used.cpu
      name: CPU-Used
      type: string
    - jsonPath: .status.pending.cpu
      name: CPU-Pending
      type: string
    - jsonPath: .status.applications.running
      name: Running
      type: integer
    - jsonPath: .status.applications.pending
      name: Pending
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[0].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A cluster that runs the operator, and to which this hub's router may send applications.
        properties:
          spec:
            description: How to reach the member, and whether to use it.
            properties:
              kubeconfigSecret:
                description: The Secret whose key `kubeconfig` the router connects with. A change to it is picked up.
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  namespace:
                    description: The Secret's namespace at the hub.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                - namespace
                type: object
              state:
                default: Running
                description: |-
                  Running; Stopped: it is sent nothing new, and drains; Lost: whatever has not ended there is failed for good,
                  and may be submitted again.
                enum:
                - Running
                - Stopped
                - Lost
                type: string
            required:
            - kubeconfigSecret
            type: object
          status:
            description: What the router last learned of the member. Amounts are those of all its partitions.
            nullable: true
            properties:
              applications:
                default:
                  pending: 0
                  running: 0
                description: Its unfinished applications, routed or not.
                properties:
                  pending:
                    default: 0
                    description: Applications that are Pending or Accepted.
                    format: int64
                    minimum: 0.0
                    type: integer
                  running:
                    default: 0
                    description: Applications that are Running.
                    format: int64
                    minimum: 0.0
                    type: integer
                type: object
              capacity:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                default: {}
                description: What its queues share.
                type: object
              clusterUid:
                description: |-
                  The UID of its namespace kube-system, when it first answered. A kubeconfig that leads to another cluster
                  is not used.
                nullable: true
                type: string
              conditions:
                description: 'Ready: it answers, and has left no submission unanswered in the last 30 s. If not, the message says why.'
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              pending:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                default: {}
                description: 'Its backlog: what its waiting containers ask for.'
                type: object
              used:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                default: {}
                description: What its containers hold.
                type: object
            type: object
        required:
        - spec
        title: MemberCluster
        type: object
    served: true
    storage: true
    subresources:
      status: {}
