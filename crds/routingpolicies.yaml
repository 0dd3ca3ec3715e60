---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: routingpolicies.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: RoutingPolicy
    plural: routingpolicies
    shortNames:
    - brp
    singular: routingpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[0].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: How the router chooses a member for the queue whose path is its name, and for those below that have none.
        properties:
          spec:
            default: {}
            description: How a member is chosen.
            properties:
              maxRefusals:
                default: 3
                description: An application fails once this many members have refused it.
                format: int32
                maximum: 100.0
                minimum: 1.0
                type: integer
              members:
                description: 'The members to choose from. Empty: all, each with weight 1.'
                items:
                  properties:
                    name:
                      description: A MemberCluster.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    weight:
                      default: 1.0
                      description: For Weighted, Priority and Locality. Under any type, a member with 0 is never chosen.
                      format: double
                      maximum: 10000.0
                      minimum: 0.0
                      type: number
                  required:
                  - name
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              type:
                default: LoadBased
                description: |-
                  LoadBased: where it has most room. Uniform, or Weighted: at random. Priority: the largest weight.
                  Hash: the same member for all of one queue. Locality: where the nodes or racks that it names are,
                  else as Weighted. Reject: it fails.
                enum:
                - LoadBased
                - Uniform
                - Weighted
                - Priority
                - Hash
                - Locality
                - Reject
                type: string
            type: object
          status:
            description: Whether the policy is in effect.
            nullable: true
            properties:
              conditions:
                description: 'Ready: every member that it names exists.'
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
                description: The generation of the spec that is in effect.
                format: int64
                nullable: true
                type: integer
            type: object
        title: RoutingPolicy
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be a queue's path, such as root.analytics
          rule: self.metadata.name == 'root' || self.metadata.name.startsWith('root.')
    served: true
    storage: true
    subresources:
      status: {}
