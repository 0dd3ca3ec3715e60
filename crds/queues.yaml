---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: Queue
    plural: queues
    shortNames:
    - bq
    singular: queue
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.partitions[0].name
      name: Partition
      type: string
    - jsonPath: .status.partitions[0].guaranteed.cpu
      name: CPU-Guaranteed
      type: string
    - jsonPath: .status.partitions[0].used.cpu
      name: CPU-Used
      type: string
    - jsonPath: .status.partitions[0].maximum.cpu
      name: CPU-Max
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
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A share of the cluster. Its name is its path in the tree, such as root.analytics.etl; applications run in leaves.
        properties:
          spec:
            description: What the queue is guaranteed and may use.
            properties:
              capacity:
                description: 'The guarantee in the default partition. Unset: a weight of 1.'
                nullable: true
                properties:
                  percent:
                    description: A percentage of what the siblings' absolute amounts leave of the parent's guarantee.
                    format: double
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  resources:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: Absolute amounts. A resource left out does not count towards the queue's share.
                    maxProperties: 64
                    nullable: true
                    type: object
                  weight:
                    description: A share of what the siblings' absolute amounts and percentages leave, in proportion to weight.
                    format: double
                    maximum: 10000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of weight, percent and resources
                  rule: '[has(self.weight), has(self.percent), has(self.resources)].exists_one(set, set)'
              defaultPartition:
                default: default
                description: The partition of applications that name none.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              maxCapacity:
                description: 'A hard limit in the default partition. Unset: all of the parent''s maximum.'
                nullable: true
                properties:
                  percent:
                    description: A percentage of the parent's maximum.
                    format: double
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  resources:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: Absolute amounts. A resource left out is limited only by the parent.
                    maxProperties: 64
                    nullable: true
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of percent and resources
                  rule: has(self.percent) != has(self.resources)
              partitions:
                description: The named partitions that this queue may use. Its parent must be able to use them too.
                items:
                  properties:
                    capacity:
                      description: 'The guarantee in this partition. Unset: a weight of 1.'
                      nullable: true
                      properties:
                        percent:
                          description: A percentage of what the siblings' absolute amounts leave of the parent's guarantee.
                          format: double
                          maximum: 100.0
                          minimum: 0.0
                          nullable: true
                          type: number
                        resources:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: Absolute amounts. A resource left out does not count towards the queue's share.
                          maxProperties: 64
                          nullable: true
                          type: object
                        weight:
                          description: A share of what the siblings' absolute amounts and percentages leave, in proportion to weight.
                          format: double
                          maximum: 10000.0
                          minimum: 0.0
                          nullable: true
                          type: number
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: set exactly one of weight, percent and resources
                        rule: '[has(self.weight), has(self.percent), has(self.resources)].exists_one(set, set)'
                    maxCapacity:
                      description: 'A hard limit in this partition. Unset: all of the parent''s maximum.'
                      nullable: true
                      properties:
                        percent:
                          description: A percentage of the parent's maximum.
                          format: double
                          maximum: 100.0
                          minimum: 0.0
                          nullable: true
                          type: number
                        resources:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: Absolute amounts. A resource left out is limited only by the parent.
                          maxProperties: 64
                          nullable: true
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: set exactly one of percent and resources
                        rule: has(self.percent) != has(self.resources)
                    name:
                      description: The value of the partition label on its nodes.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                      x-kubernetes-validations:
                      - message: the default partition is set by spec.capacity and spec.maxCapacity
                        rule: self != 'default'
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              state:
                default: Running
                description: 'Running, or Stopped: this queue and those below it take nothing new, and drain.'
                enum:
                - Running
                - Stopped
                type: string
            type: object
          status:
            description: What the queue is due and holds now.
            nullable: true
            properties:
              applications:
                default:
                  pending: 0
                  running: 0
                description: The unfinished applications in this queue and those below it.
                properties:
                  pending:
                    default: 0
                    description: Applications that are Pending or Accepted.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  running:
                    default: 0
                    description: Applications that are Running.
                    format: uint32
                    minimum: 0.0
                    type: integer
                type: object
              conditions:
                description: |-
                  Ready: it has a parent that can use its partitions. CapacityScaledDown: its own and its
                  siblings' claims, or its children's, add up to more than there is.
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
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              partitions:
                description: One entry for each partition that it may use or has borrowed from, its default one first.
                items:
                  properties:
                    guaranteed:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: What the queue is guaranteed.
                      type: object
                    maximum:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: The most that it may hold; the partition's total where it has no limit.
                      type: object
                    name:
                      description: The partition.
                      type: string
                    pending:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: What its containers that are ready to be granted ask for.
                      type: object
                    used:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: What its containers hold.
                      type: object
                  required:
                  - guaranteed
                  - maximum
                  - name
                  - pending
                  - used
                  type: object
                type: array
              state:
                description: Running; Draining when stopped with applications still in it; Stopped.
                enum:
                - Running
                - Draining
                - Stopped
                - null
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: Queue
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be a path that starts at root, such as root.analytics
          rule: self.metadata.name == 'root' || self.metadata.name.startsWith('root.')
        - message: 'root has all of every partition: spec.capacity, spec.maxCapacity and spec.partitions belong on its children'
          rule: self.metadata.name != 'root' || !has(self.spec) || !(has(self.spec.capacity) || has(self.spec.maxCapacity) || has(self.spec.partitions))
    served: true
    storage: true
    subresources:
      status: {}
