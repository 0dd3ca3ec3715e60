---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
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
            default: {}
            description: What the queue is guaranteed and may use.
            properties:
              access:
                description: |-
                  Who may submit. Any one match admits, and an empty object admits nobody. Unset: as the nearest
                  ancestor that has it, or else everyone.
                nullable: true
                properties:
                  groups:
                    description: Admits applications that have one of these in spec.groups.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 1000
                    type: array
                  namespaces:
                    description: Admits applications in these namespaces.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 1000
                    type: array
                  users:
                    description: Admits applications of these users.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 1000
                    type: array
                type: object
              aliases:
                description: Other names by which applications, pods, reservations and placement rules may call it, such as root.Risk_Models.
                items:
                  maxLength: 253
                  pattern: ^([\p{L}\p{N}_-][@+]?)+([. ]([\p{L}\p{N}_-][@+]?)+)*$
                  type: string
                maxItems: 16
                type: array
              applicationLifetime:
                description: The lifetime of its applications. Each part is inherited.
                nullable: true
                properties:
                  default:
                    description: 'For those that name none. Unset: the maximum.'
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  maximum:
                    description: A longer lifetime is cut to this.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                type: object
              applicationPriority:
                description: The priority of its applications. Each part is inherited.
                nullable: true
                properties:
                  default:
                    description: 'For those that name none. Unset all the way up: 0.'
                    format: int32
                    maximum: 2147483647.0
                    minimum: -2147483648.0
                    nullable: true
                    type: integer
                  maximum:
                    description: A higher priority is lowered to this.
                    format: int32
                    maximum: 2147483647.0
                    minimum: -2147483648.0
                    nullable: true
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: default must not be above maximum
                  rule: '!has(self.default) || !has(self.maximum) || self.default <= self.maximum'
              applicationTimeLimit:
                description: The limit on its applications' running time. Each part is inherited.
                nullable: true
                properties:
                  default:
                    description: 'For those that name none. Unset: the maximum.'
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                  maximum:
                    description: A longer time limit is cut to this.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                type: object
              capacity:
                description: 'The guarantee in the default partition. Unset: a weight of 1.'
                nullable: true
                properties:
                  atLeast:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                    maxProperties: 64
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                  except:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: Absolute amounts of some resources. The weight or percentage is for the others.
                    maxProperties: 64
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                - message: except and atLeast go with weight or percent
                  rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
              defaultPartition:
                default: default
                description: The partition of applications that name none.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              fairness:
                description: |-
                  Makes past usage count. What a parent's children borrow goes first to the one that has used least of late for its
                  share, and a leaf serves its users in the same way.
                nullable: true
                properties:
                  halfLife:
                    description: 'How long it takes for past usage to count half as much. Unset: only what is held now counts.'
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                type: object
              maxAllocation:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                description: A container larger than this waits as OutsideAllowedRange. Each resource is inherited.
                maxProperties: 64
                nullable: true
                type: object
                x-kubernetes-validations:
                - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                  rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
              maxApplications:
                description: With this many unfinished applications in and below the queue, one more fails at once.
                format: int32
                maximum: 2147483647.0
                minimum: 0.0
                nullable: true
                type: integer
              maxCapacity:
                description: 'A hard limit in the default partition. Unset: all of the parent''s maximum.'
                nullable: true
                properties:
                  atMost:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: Absolute amounts that limit some resources further.
                    maxProperties: 64
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                  clusterPercent:
                    additionalProperties:
                      maximum: 100.0
                      minimum: 0.0
                      type: number
                    description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                    maxProperties: 64
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: set exactly one of percent and resources, or clusterPercent
                  rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
              maxMasterPercent:
                default: 50.0
                description: Masters may hold this percentage of what a leaf can get. The first is always let in.
                format: double
                maximum: 100.0
                minimum: 0.0
                type: number
              maxRunningApplications:
                description: With this many admitted applications in and below the queue, one more waits.
                format: int32
                maximum: 2147483647.0
                minimum: 0.0
                nullable: true
                type: integer
              maxRunningApplicationsPerUser:
                description: The same limit for each user's applications in and below the queue.
                nullable: true
                properties:
                  default:
                    description: 'For a user who is not listed. Unset: no limit.'
                    format: int32
                    maximum: 2147483647.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  users:
                    description: Users who have a limit of their own.
                    items:
                      properties:
                        count:
                          description: How many of their applications may be admitted at once.
                          format: int32
                          maximum: 2147483647.0
                          minimum: 0.0
                          type: integer
                        user:
                          description: An application's spec.user, or the namespace of one that has none.
                          maxLength: 256
                          minLength: 1
                          type: string
                      required:
                      - count
                      - user
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - user
                    x-kubernetes-list-type: map
                type: object
              onDemand:
                description: Makes a child when an application names one that is missing, and removes it when it is idle.
                nullable: true
                properties:
                  depth:
                    description: 'How many levels may be made below this queue. With more than one, a missing parent is made too. Unset: 1.'
                    format: int32
                    maximum: 16.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  idleTimeout:
                    default: 5m
                    description: A child that was made on demand, and never edited, is removed after this long without an application.
                    maxLength: 40
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  maxQueues:
                    default: 1000
                    description: No child is made while the queue has this many.
                    format: int32
                    maximum: 10000.0
                    minimum: 1.0
                    type: integer
                  nestedTemplate:
                    description: 'The spec of each new leaf below a new parent. Unset: template.'
                    nullable: true
                    properties:
                      access:
                        description: |-
                          Who may submit. Any one match admits, and an empty object admits nobody. Unset: as the nearest
                          ancestor that has it, or else everyone.
                        nullable: true
                        properties:
                          groups:
                            description: Admits applications that have one of these in spec.groups.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1000
                            type: array
                          namespaces:
                            description: Admits applications in these namespaces.
                            items:
                              maxLength: 63
                              type: string
                            maxItems: 1000
                            type: array
                          users:
                            description: Admits applications of these users.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1000
                            type: array
                        type: object
                      applicationLifetime:
                        description: The lifetime of its applications. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset: the maximum.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          maximum:
                            description: A longer lifetime is cut to this.
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                        type: object
                      applicationPriority:
                        description: The priority of its applications. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset all the way up: 0.'
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                          maximum:
                            description: A higher priority is lowered to this.
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: default must not be above maximum
                          rule: '!has(self.default) || !has(self.maximum) || self.default <= self.maximum'
                      applicationTimeLimit:
                        description: The limit on its applications' running time. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset: the maximum.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                          maximum:
                            description: A longer time limit is cut to this.
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                        type: object
                      capacity:
                        description: 'The guarantee in the default partition. Unset: a weight of 1.'
                        nullable: true
                        properties:
                          atLeast:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                          except:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Absolute amounts of some resources. The weight or percentage is for the others.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                        - message: except and atLeast go with weight or percent
                          rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                      defaultPartition:
                        default: default
                        description: The partition of applications that name none.
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      fairness:
                        description: |-
                          Makes past usage count. What a parent's children borrow goes first to the one that has used least of late for its
                          share, and a leaf serves its users in the same way.
                        nullable: true
                        properties:
                          halfLife:
                            description: 'How long it takes for past usage to count half as much. Unset: only what is held now counts.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                        type: object
                      maxAllocation:
                        additionalProperties:
                          maxLength: 40
                          minimum: 0.0
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                          x-kubernetes-int-or-string: true
                        description: A container larger than this waits as OutsideAllowedRange. Each resource is inherited.
                        maxProperties: 64
                        nullable: true
                        type: object
                        x-kubernetes-validations:
                        - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                          rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                      maxApplications:
                        description: With this many unfinished applications in and below the queue, one more fails at once.
                        format: int32
                        maximum: 2147483647.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      maxCapacity:
                        description: 'A hard limit in the default partition. Unset: all of the parent''s maximum.'
                        nullable: true
                        properties:
                          atMost:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Absolute amounts that limit some resources further.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                          clusterPercent:
                            additionalProperties:
                              maximum: 100.0
                              minimum: 0.0
                              type: number
                            description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-validations:
                        - message: set exactly one of percent and resources, or clusterPercent
                          rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
                      maxMasterPercent:
                        default: 50.0
                        description: Masters may hold this percentage of what a leaf can get. The first is always let in.
                        format: double
                        maximum: 100.0
                        minimum: 0.0
                        type: number
                      maxRunningApplications:
                        description: With this many admitted applications in and below the queue, one more waits.
                        format: int32
                        maximum: 2147483647.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      maxRunningApplicationsPerUser:
                        description: The same limit for each user's applications in and below the queue.
                        nullable: true
                        properties:
                          default:
                            description: 'For a user who is not listed. Unset: no limit.'
                            format: int32
                            maximum: 2147483647.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          users:
                            description: Users who have a limit of their own.
                            items:
                              properties:
                                count:
                                  description: How many of their applications may be admitted at once.
                                  format: int32
                                  maximum: 2147483647.0
                                  minimum: 0.0
                                  type: integer
                                user:
                                  description: An application's spec.user, or the namespace of one that has none.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - count
                              - user
                              type: object
                            maxItems: 1000
                            type: array
                            x-kubernetes-list-map-keys:
                            - user
                            x-kubernetes-list-type: map
                        type: object
                      ordering:
                        default: Fifo
                        description: 'The order of a leaf''s applications. Fifo: by priority, then age. Fair: the one that holds least first.'
                        enum:
                        - Fifo
                        - Fair
                        type: string
                      partitions:
                        description: The named partitions that this queue may use. Its parent must be able to use them too.
                        items:
                          properties:
                            capacity:
                              description: 'The guarantee in this partition. Unset: a weight of 1.'
                              nullable: true
                              properties:
                                atLeast:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                                except:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Absolute amounts of some resources. The weight or percentage is for the others.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                              - message: except and atLeast go with weight or percent
                                rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                            maxCapacity:
                              description: 'A hard limit in this partition. Unset: all of the parent''s maximum.'
                              nullable: true
                              properties:
                                atMost:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Absolute amounts that limit some resources further.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                                clusterPercent:
                                  additionalProperties:
                                    maximum: 100.0
                                    minimum: 0.0
                                    type: number
                                  description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                              type: object
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: set exactly one of percent and resources, or clusterPercent
                                rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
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
                      preemption:
                        description: Whether and how its containers are preempted. Each part is inherited.
                        nullable: true
                        properties:
                          balance:
                            description: |-
                              Whether it is evened out with those of its siblings that have this too, when both borrow. Unset all the way up:
                              as in the SchedulerConfig.
                            nullable: true
                            type: boolean
                          minimumRuntime:
                            description: 'Its containers are not taken before they have run this long. Unset all the way up: as in the SchedulerConfig.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          notice:
                            description: 'The notice that its containers get. Unset all the way up: that of the SchedulerConfig.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          oversized:
                            description: |-
                              What becomes of its gangs and containers that lie partly within its guarantee. Keep: they run on. Take: they may
                              be taken whole for another queue's guarantee. Unset all the way up: as in the SchedulerConfig.
                            enum:
                            - Keep
                            - Take
                            type: string
                          preemptible:
                            description: 'Whether what it holds beyond its guarantee may be taken back. Unset all the way up: true.'
                            nullable: true
                            type: boolean
                          withinQueue:
                            description: |-
                              Whether a leaf's containers are preempted for its own higher priorities and users below their
                              share. Unset all the way up: false.
                            nullable: true
                            type: boolean
                        type: object
                      priority:
                        default: 0
                        description: Among siblings on the same side of their guarantee, the larger goes first.
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      redistribute:
                        description: Whether the part of a child's share that its maximum cuts off is guaranteed to its siblings.
                        type: boolean
                      userLimit:
                        description: 'How a leaf is shared among users. Unset: first come, first served.'
                        nullable: true
                        properties:
                          factor:
                            description: 'One user may hold this many times the leaf''s guarantee. Unset: no cap.'
                            format: double
                            maximum: 10000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          minimumPercent:
                            default: 100.0
                            description: Users who compete share the leaf equally, but none is limited to less than this percentage of it.
                            format: double
                            maximum: 100.0
                            minimum: 0.0
                            type: number
                          weights:
                            description: Multiplies the limits of these users, here and in the queues below. Others have weight 1.
                            items:
                              properties:
                                user:
                                  description: An application's spec.user, or the namespace of one that has none.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                weight:
                                  description: The multiplier.
                                  format: double
                                  maximum: 10000.0
                                  minimum: 0.0
                                  type: number
                              required:
                              - user
                              - weight
                              type: object
                            maxItems: 1000
                            type: array
                            x-kubernetes-list-map-keys:
                            - user
                            x-kubernetes-list-type: map
                        type: object
                    type: object
                  parentTemplate:
                    description: The spec of each new parent.
                    nullable: true
                    properties:
                      access:
                        description: |-
                          Who may submit. Any one match admits, and an empty object admits nobody. Unset: as the nearest
                          ancestor that has it, or else everyone.
                        nullable: true
                        properties:
                          groups:
                            description: Admits applications that have one of these in spec.groups.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1000
                            type: array
                          namespaces:
                            description: Admits applications in these namespaces.
                            items:
                              maxLength: 63
                              type: string
                            maxItems: 1000
                            type: array
                          users:
                            description: Admits applications of these users.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1000
                            type: array
                        type: object
                      applicationLifetime:
                        description: The lifetime of its applications. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset: the maximum.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          maximum:
                            description: A longer lifetime is cut to this.
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                        type: object
                      applicationPriority:
                        description: The priority of its applications. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset all the way up: 0.'
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                          maximum:
                            description: A higher priority is lowered to this.
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: default must not be above maximum
                          rule: '!has(self.default) || !has(self.maximum) || self.default <= self.maximum'
                      applicationTimeLimit:
                        description: The limit on its applications' running time. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset: the maximum.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                          maximum:
                            description: A longer time limit is cut to this.
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                        type: object
                      capacity:
                        description: 'The guarantee in the default partition. Unset: a weight of 1.'
                        nullable: true
                        properties:
                          atLeast:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                          except:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Absolute amounts of some resources. The weight or percentage is for the others.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                        - message: except and atLeast go with weight or percent
                          rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                      defaultPartition:
                        default: default
                        description: The partition of applications that name none.
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      fairness:
                        description: |-
                          Makes past usage count. What a parent's children borrow goes first to the one that has used least of late for its
                          share, and a leaf serves its users in the same way.
                        nullable: true
                        properties:
                          halfLife:
                            description: 'How long it takes for past usage to count half as much. Unset: only what is held now counts.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                        type: object
                      maxAllocation:
                        additionalProperties:
                          maxLength: 40
                          minimum: 0.0
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                          x-kubernetes-int-or-string: true
                        description: A container larger than this waits as OutsideAllowedRange. Each resource is inherited.
                        maxProperties: 64
                        nullable: true
                        type: object
                        x-kubernetes-validations:
                        - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                          rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                      maxApplications:
                        description: With this many unfinished applications in and below the queue, one more fails at once.
                        format: int32
                        maximum: 2147483647.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      maxCapacity:
                        description: 'A hard limit in the default partition. Unset: all of the parent''s maximum.'
                        nullable: true
                        properties:
                          atMost:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Absolute amounts that limit some resources further.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                          clusterPercent:
                            additionalProperties:
                              maximum: 100.0
                              minimum: 0.0
                              type: number
                            description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-validations:
                        - message: set exactly one of percent and resources, or clusterPercent
                          rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
                      maxMasterPercent:
                        default: 50.0
                        description: Masters may hold this percentage of what a leaf can get. The first is always let in.
                        format: double
                        maximum: 100.0
                        minimum: 0.0
                        type: number
                      maxRunningApplications:
                        description: With this many admitted applications in and below the queue, one more waits.
                        format: int32
                        maximum: 2147483647.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      maxRunningApplicationsPerUser:
                        description: The same limit for each user's applications in and below the queue.
                        nullable: true
                        properties:
                          default:
                            description: 'For a user who is not listed. Unset: no limit.'
                            format: int32
                            maximum: 2147483647.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          users:
                            description: Users who have a limit of their own.
                            items:
                              properties:
                                count:
                                  description: How many of their applications may be admitted at once.
                                  format: int32
                                  maximum: 2147483647.0
                                  minimum: 0.0
                                  type: integer
                                user:
                                  description: An application's spec.user, or the namespace of one that has none.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - count
                              - user
                              type: object
                            maxItems: 1000
                            type: array
                            x-kubernetes-list-map-keys:
                            - user
                            x-kubernetes-list-type: map
                        type: object
                      ordering:
                        default: Fifo
                        description: 'The order of a leaf''s applications. Fifo: by priority, then age. Fair: the one that holds least first.'
                        enum:
                        - Fifo
                        - Fair
                        type: string
                      partitions:
                        description: The named partitions that this queue may use. Its parent must be able to use them too.
                        items:
                          properties:
                            capacity:
                              description: 'The guarantee in this partition. Unset: a weight of 1.'
                              nullable: true
                              properties:
                                atLeast:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                                except:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Absolute amounts of some resources. The weight or percentage is for the others.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                              - message: except and atLeast go with weight or percent
                                rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                            maxCapacity:
                              description: 'A hard limit in this partition. Unset: all of the parent''s maximum.'
                              nullable: true
                              properties:
                                atMost:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Absolute amounts that limit some resources further.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                                clusterPercent:
                                  additionalProperties:
                                    maximum: 100.0
                                    minimum: 0.0
                                    type: number
                                  description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                              type: object
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: set exactly one of percent and resources, or clusterPercent
                                rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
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
                      preemption:
                        description: Whether and how its containers are preempted. Each part is inherited.
                        nullable: true
                        properties:
                          balance:
                            description: |-
                              Whether it is evened out with those of its siblings that have this too, when both borrow. Unset all the way up:
                              as in the SchedulerConfig.
                            nullable: true
                            type: boolean
                          minimumRuntime:
                            description: 'Its containers are not taken before they have run this long. Unset all the way up: as in the SchedulerConfig.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          notice:
                            description: 'The notice that its containers get. Unset all the way up: that of the SchedulerConfig.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          oversized:
                            description: |-
                              What becomes of its gangs and containers that lie partly within its guarantee. Keep: they run on. Take: they may
                              be taken whole for another queue's guarantee. Unset all the way up: as in the SchedulerConfig.
                            enum:
                            - Keep
                            - Take
                            type: string
                          preemptible:
                            description: 'Whether what it holds beyond its guarantee may be taken back. Unset all the way up: true.'
                            nullable: true
                            type: boolean
                          withinQueue:
                            description: |-
                              Whether a leaf's containers are preempted for its own higher priorities and users below their
                              share. Unset all the way up: false.
                            nullable: true
                            type: boolean
                        type: object
                      priority:
                        default: 0
                        description: Among siblings on the same side of their guarantee, the larger goes first.
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      redistribute:
                        description: Whether the part of a child's share that its maximum cuts off is guaranteed to its siblings.
                        type: boolean
                      userLimit:
                        description: 'How a leaf is shared among users. Unset: first come, first served.'
                        nullable: true
                        properties:
                          factor:
                            description: 'One user may hold this many times the leaf''s guarantee. Unset: no cap.'
                            format: double
                            maximum: 10000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          minimumPercent:
                            default: 100.0
                            description: Users who compete share the leaf equally, but none is limited to less than this percentage of it.
                            format: double
                            maximum: 100.0
                            minimum: 0.0
                            type: number
                          weights:
                            description: Multiplies the limits of these users, here and in the queues below. Others have weight 1.
                            items:
                              properties:
                                user:
                                  description: An application's spec.user, or the namespace of one that has none.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                weight:
                                  description: The multiplier.
                                  format: double
                                  maximum: 10000.0
                                  minimum: 0.0
                                  type: number
                              required:
                              - user
                              - weight
                              type: object
                            maxItems: 1000
                            type: array
                            x-kubernetes-list-map-keys:
                            - user
                            x-kubernetes-list-type: map
                        type: object
                    type: object
                  template:
                    description: The spec of each new leaf. An edit applies to those made afterwards.
                    nullable: true
                    properties:
                      access:
                        description: |-
                          Who may submit. Any one match admits, and an empty object admits nobody. Unset: as the nearest
                          ancestor that has it, or else everyone.
                        nullable: true
                        properties:
                          groups:
                            description: Admits applications that have one of these in spec.groups.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1000
                            type: array
                          namespaces:
                            description: Admits applications in these namespaces.
                            items:
                              maxLength: 63
                              type: string
                            maxItems: 1000
                            type: array
                          users:
                            description: Admits applications of these users.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1000
                            type: array
                        type: object
                      applicationLifetime:
                        description: The lifetime of its applications. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset: the maximum.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          maximum:
                            description: A longer lifetime is cut to this.
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                        type: object
                      applicationPriority:
                        description: The priority of its applications. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset all the way up: 0.'
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                          maximum:
                            description: A higher priority is lowered to this.
                            format: int32
                            maximum: 2147483647.0
                            minimum: -2147483648.0
                            nullable: true
                            type: integer
                        type: object
                        x-kubernetes-validations:
                        - message: default must not be above maximum
                          rule: '!has(self.default) || !has(self.maximum) || self.default <= self.maximum'
                      applicationTimeLimit:
                        description: The limit on its applications' running time. Each part is inherited.
                        nullable: true
                        properties:
                          default:
                            description: 'For those that name none. Unset: the maximum.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                          maximum:
                            description: A longer time limit is cut to this.
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                        type: object
                      capacity:
                        description: 'The guarantee in the default partition. Unset: a weight of 1.'
                        nullable: true
                        properties:
                          atLeast:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                          except:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Absolute amounts of some resources. The weight or percentage is for the others.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                        - message: except and atLeast go with weight or percent
                          rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                      defaultPartition:
                        default: default
                        description: The partition of applications that name none.
                        maxLength: 63
                        pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                        type: string
                      fairness:
                        description: |-
                          Makes past usage count. What a parent's children borrow goes first to the one that has used least of late for its
                          share, and a leaf serves its users in the same way.
                        nullable: true
                        properties:
                          halfLife:
                            description: 'How long it takes for past usage to count half as much. Unset: only what is held now counts.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                            x-kubernetes-validations:
                            - message: must be above zero
                              rule: self.matches('[1-9]')
                        type: object
                      maxAllocation:
                        additionalProperties:
                          maxLength: 40
                          minimum: 0.0
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                          x-kubernetes-int-or-string: true
                        description: A container larger than this waits as OutsideAllowedRange. Each resource is inherited.
                        maxProperties: 64
                        nullable: true
                        type: object
                        x-kubernetes-validations:
                        - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                          rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                      maxApplications:
                        description: With this many unfinished applications in and below the queue, one more fails at once.
                        format: int32
                        maximum: 2147483647.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      maxCapacity:
                        description: 'A hard limit in the default partition. Unset: all of the parent''s maximum.'
                        nullable: true
                        properties:
                          atMost:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Absolute amounts that limit some resources further.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                          clusterPercent:
                            additionalProperties:
                              maximum: 100.0
                              minimum: 0.0
                              type: number
                            description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                            maxProperties: 64
                            nullable: true
                            type: object
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                            x-kubernetes-validations:
                            - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                              rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-validations:
                        - message: set exactly one of percent and resources, or clusterPercent
                          rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
                      maxMasterPercent:
                        default: 50.0
                        description: Masters may hold this percentage of what a leaf can get. The first is always let in.
                        format: double
                        maximum: 100.0
                        minimum: 0.0
                        type: number
                      maxRunningApplications:
                        description: With this many admitted applications in and below the queue, one more waits.
                        format: int32
                        maximum: 2147483647.0
                        minimum: 0.0
                        nullable: true
                        type: integer
                      maxRunningApplicationsPerUser:
                        description: The same limit for each user's applications in and below the queue.
                        nullable: true
                        properties:
                          default:
                            description: 'For a user who is not listed. Unset: no limit.'
                            format: int32
                            maximum: 2147483647.0
                            minimum: 0.0
                            nullable: true
                            type: integer
                          users:
                            description: Users who have a limit of their own.
                            items:
                              properties:
                                count:
                                  description: How many of their applications may be admitted at once.
                                  format: int32
                                  maximum: 2147483647.0
                                  minimum: 0.0
                                  type: integer
                                user:
                                  description: An application's spec.user, or the namespace of one that has none.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                              required:
                              - count
                              - user
                              type: object
                            maxItems: 1000
                            type: array
                            x-kubernetes-list-map-keys:
                            - user
                            x-kubernetes-list-type: map
                        type: object
                      ordering:
                        default: Fifo
                        description: 'The order of a leaf''s applications. Fifo: by priority, then age. Fair: the one that holds least first.'
                        enum:
                        - Fifo
                        - Fair
                        type: string
                      partitions:
                        description: The named partitions that this queue may use. Its parent must be able to use them too.
                        items:
                          properties:
                            capacity:
                              description: 'The guarantee in this partition. Unset: a weight of 1.'
                              nullable: true
                              properties:
                                atLeast:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                                except:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Absolute amounts of some resources. The weight or percentage is for the others.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                              - message: except and atLeast go with weight or percent
                                rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                            maxCapacity:
                              description: 'A hard limit in this partition. Unset: all of the parent''s maximum.'
                              nullable: true
                              properties:
                                atMost:
                                  additionalProperties:
                                    maxLength: 40
                                    minimum: 0.0
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-int-or-string: true
                                  description: Absolute amounts that limit some resources further.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                                clusterPercent:
                                  additionalProperties:
                                    maximum: 100.0
                                    minimum: 0.0
                                    type: number
                                  description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                                  maxProperties: 64
                                  nullable: true
                                  type: object
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                                  x-kubernetes-validations:
                                  - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                                    rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                              type: object
                              x-kubernetes-map-type: atomic
                              x-kubernetes-validations:
                              - message: set exactly one of percent and resources, or clusterPercent
                                rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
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
                      preemption:
                        description: Whether and how its containers are preempted. Each part is inherited.
                        nullable: true
                        properties:
                          balance:
                            description: |-
                              Whether it is evened out with those of its siblings that have this too, when both borrow. Unset all the way up:
                              as in the SchedulerConfig.
                            nullable: true
                            type: boolean
                          minimumRuntime:
                            description: 'Its containers are not taken before they have run this long. Unset all the way up: as in the SchedulerConfig.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          notice:
                            description: 'The notice that its containers get. Unset all the way up: that of the SchedulerConfig.'
                            maxLength: 40
                            nullable: true
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          oversized:
                            description: |-
                              What becomes of its gangs and containers that lie partly within its guarantee. Keep: they run on. Take: they may
                              be taken whole for another queue's guarantee. Unset all the way up: as in the SchedulerConfig.
                            enum:
                            - Keep
                            - Take
                            type: string
                          preemptible:
                            description: 'Whether what it holds beyond its guarantee may be taken back. Unset all the way up: true.'
                            nullable: true
                            type: boolean
                          withinQueue:
                            description: |-
                              Whether a leaf's containers are preempted for its own higher priorities and users below their
                              share. Unset all the way up: false.
                            nullable: true
                            type: boolean
                        type: object
                      priority:
                        default: 0
                        description: Among siblings on the same side of their guarantee, the larger goes first.
                        format: int32
                        maximum: 2147483647.0
                        minimum: -2147483648.0
                        type: integer
                      redistribute:
                        description: Whether the part of a child's share that its maximum cuts off is guaranteed to its siblings.
                        type: boolean
                      userLimit:
                        description: 'How a leaf is shared among users. Unset: first come, first served.'
                        nullable: true
                        properties:
                          factor:
                            description: 'One user may hold this many times the leaf''s guarantee. Unset: no cap.'
                            format: double
                            maximum: 10000.0
                            minimum: 0.0
                            nullable: true
                            type: number
                          minimumPercent:
                            default: 100.0
                            description: Users who compete share the leaf equally, but none is limited to less than this percentage of it.
                            format: double
                            maximum: 100.0
                            minimum: 0.0
                            type: number
                          weights:
                            description: Multiplies the limits of these users, here and in the queues below. Others have weight 1.
                            items:
                              properties:
                                user:
                                  description: An application's spec.user, or the namespace of one that has none.
                                  maxLength: 256
                                  minLength: 1
                                  type: string
                                weight:
                                  description: The multiplier.
                                  format: double
                                  maximum: 10000.0
                                  minimum: 0.0
                                  type: number
                              required:
                              - user
                              - weight
                              type: object
                            maxItems: 1000
                            type: array
                            x-kubernetes-list-map-keys:
                            - user
                            x-kubernetes-list-type: map
                        type: object
                    type: object
                type: object
              ordering:
                default: Fifo
                description: 'The order of a leaf''s applications. Fifo: by priority, then age. Fair: the one that holds least first.'
                enum:
                - Fifo
                - Fair
                type: string
              partitions:
                description: The named partitions that this queue may use. Its parent must be able to use them too.
                items:
                  properties:
                    capacity:
                      description: 'The guarantee in this partition. Unset: a weight of 1.'
                      nullable: true
                      properties:
                        atLeast:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: Where the weight or percentage gives less than this, the siblings' shares make it up.
                          maxProperties: 64
                          nullable: true
                          type: object
                          x-kubernetes-validations:
                          - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                            rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                        except:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: Absolute amounts of some resources. The weight or percentage is for the others.
                          maxProperties: 64
                          nullable: true
                          type: object
                          x-kubernetes-validations:
                          - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                            rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                          x-kubernetes-validations:
                          - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                            rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                      - message: except and atLeast go with weight or percent
                        rule: '!has(self.resources) || !(has(self.except) || has(self.atLeast))'
                    maxCapacity:
                      description: 'A hard limit in this partition. Unset: all of the parent''s maximum.'
                      nullable: true
                      properties:
                        atMost:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: Absolute amounts that limit some resources further.
                          maxProperties: 64
                          nullable: true
                          type: object
                          x-kubernetes-validations:
                          - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                            rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                        clusterPercent:
                          additionalProperties:
                            maximum: 100.0
                            minimum: 0.0
                            type: number
                          description: For each resource named, a percentage of the whole partition. One left out is limited only by the parent.
                          maxProperties: 64
                          nullable: true
                          type: object
                          x-kubernetes-validations:
                          - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                            rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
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
                          x-kubernetes-validations:
                          - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                            rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: set exactly one of percent and resources, or clusterPercent
                        rule: '[has(self.percent), has(self.resources), has(self.clusterPercent)].exists_one(set, set)'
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
              preemption:
                description: Whether and how its containers are preempted. Each part is inherited.
                nullable: true
                properties:
                  balance:
                    description: |-
                      Whether it is evened out with those of its siblings that have this too, when both borrow. Unset all the way up:
                      as in the SchedulerConfig.
                    nullable: true
                    type: boolean
                  minimumRuntime:
                    description: 'Its containers are not taken before they have run this long. Unset all the way up: as in the SchedulerConfig.'
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  notice:
                    description: 'The notice that its containers get. Unset all the way up: that of the SchedulerConfig.'
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  oversized:
                    description: |-
                      What becomes of its gangs and containers that lie partly within its guarantee. Keep: they run on. Take: they may
                      be taken whole for another queue's guarantee. Unset all the way up: as in the SchedulerConfig.
                    enum:
                    - Keep
                    - Take
                    type: string
                  preemptible:
                    description: 'Whether what it holds beyond its guarantee may be taken back. Unset all the way up: true.'
                    nullable: true
                    type: boolean
                  withinQueue:
                    description: |-
                      Whether a leaf's containers are preempted for its own higher priorities and users below their
                      share. Unset all the way up: false.
                    nullable: true
                    type: boolean
                type: object
              priority:
                default: 0
                description: Among siblings on the same side of their guarantee, the larger goes first.
                format: int32
                maximum: 2147483647.0
                minimum: -2147483648.0
                type: integer
              redistribute:
                description: Whether the part of a child's share that its maximum cuts off is guaranteed to its siblings.
                type: boolean
              reservable:
                default: false
                description: Whether this leaf's guarantee may be booked ahead with Reservations.
                type: boolean
              reservationLimit:
                description: 'How much of the guarantee one user may book. Unset: all of it.'
                nullable: true
                properties:
                  averageOver:
                    default: 1d
                    description: The stretch over which the average is taken, at most 366 days.
                    maxLength: 40
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                  averagePercent:
                    default: 100.0
                    description: One user's reservations may hold this percentage of the guarantee on average, over any stretch as long as averageOver.
                    format: double
                    maximum: 100.0
                    minimum: 0.0
                    type: number
                  peakPercent:
                    default: 100.0
                    description: One user's reservations may hold this percentage of the guarantee at any time.
                    format: double
                    maximum: 100.0
                    minimum: 0.0
                    type: number
                type: object
              state:
                default: Running
                description: 'Running, or Stopped: this queue and those below it take nothing new, and drain.'
                enum:
                - Running
                - Stopped
                type: string
              userLimit:
                description: 'How a leaf is shared among users. Unset: first come, first served.'
                nullable: true
                properties:
                  factor:
                    description: 'One user may hold this many times the leaf''s guarantee. Unset: no cap.'
                    format: double
                    maximum: 10000.0
                    minimum: 0.0
                    nullable: true
                    type: number
                  minimumPercent:
                    default: 100.0
                    description: Users who compete share the leaf equally, but none is limited to less than this percentage of it.
                    format: double
                    maximum: 100.0
                    minimum: 0.0
                    type: number
                  weights:
                    description: Multiplies the limits of these users, here and in the queues below. Others have weight 1.
                    items:
                      properties:
                        user:
                          description: An application's spec.user, or the namespace of one that has none.
                          maxLength: 256
                          minLength: 1
                          type: string
                        weight:
                          description: The multiplier.
                          format: double
                          maximum: 10000.0
                          minimum: 0.0
                          type: number
                      required:
                      - user
                      - weight
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - user
                    x-kubernetes-list-type: map
                type: object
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
              conditions:
                description: |-
                  Ready: it has a parent that can use its partitions. CapacityScaledDown: its own and its
                  siblings' claims, or its children's, add up to more than there is. SettingsIgnored: it is a
                  parent, with settings that only a leaf uses.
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
              holds:
                description: 'On root only: the first 100 applications for which room is set aside as it frees, being next in line or having preempted.'
                items:
                  properties:
                    name:
                      description: The application, or else the pod or the reservation.
                      type: string
                    namespace:
                      description: The application's namespace.
                      type: string
                    partition:
                      description: The partition in which the room is.
                      type: string
                    resources:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: All that is to be set aside. Running containers may still use part of it.
                      type: object
                  required:
                  - name
                  - namespace
                  - partition
                  - resources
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
                    masterLimit:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: The most that its masters may hold now. Only in a leaf that is in use.
                      nullable: true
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
                    recentUsage:
                      description: What it has held of late. Only under a parent that has fairness.halfLife.
                      nullable: true
                      properties:
                        asOf:
                          description: When the average was worked out.
                          format: date-time
                          type: string
                        average:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: What has been held on average, with the past counting half as much for each halfLife.
                          type: object
                        halfLife:
                          description: The half-life with which the average was worked out.
                          maxLength: 40
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                          type: string
                        held:
                          additionalProperties:
                            maxLength: 40
                            minimum: 0.0
                            pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                            x-kubernetes-int-or-string: true
                          description: What has been held since then. The average moves towards this, and needs no write to do so.
                          type: object
                      required:
                      - asOf
                      - average
                      - halfLife
                      - held
                      type: object
                    recentUsers:
                      description: 'What its users have held of late: the 100 who have held most. Only in a leaf that has fairness.halfLife.'
                      items:
                        properties:
                          asOf:
                            description: When the average was worked out.
                            format: date-time
                            type: string
                          average:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: What has been held on average, with the past counting half as much for each halfLife.
                            type: object
                          halfLife:
                            description: The half-life with which the average was worked out.
                            maxLength: 40
                            pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                            type: string
                          held:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: What has been held since then. The average moves towards this, and needs no write to do so.
                            type: object
                          name:
                            description: The user.
                            type: string
                        required:
                        - asOf
                        - average
                        - halfLife
                        - held
                        - name
                        type: object
                      type: array
                    used:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: What its containers hold.
                      type: object
                    users:
                      description: 'Those who hold or wait for room in a leaf: the first 100 by name.'
                      items:
                        properties:
                          limit:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: Their limit now. They are granted nothing while they hold more.
                            type: object
                          name:
                            description: The user.
                            type: string
                          used:
                            additionalProperties:
                              maxLength: 40
                              minimum: 0.0
                              pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                              x-kubernetes-int-or-string: true
                            description: What their containers hold.
                            type: object
                        required:
                        - limit
                        - name
                        - used
                        type: object
                      type: array
                  required:
                  - guaranteed
                  - maximum
                  - name
                  - pending
                  - used
                  type: object
                type: array
              schedulerNames:
                description: 'On root only: the SchedulerConfig''s schedulerNames. An admission policy reads them here, since root always exists.'
                items:
                  type: string
                type: array
              state:
                description: Running; Draining when stopped with applications still in it; Stopped.
                enum:
                - Running
                - Draining
                - Stopped
                type: string
            type: object
        title: Queue
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be a path that starts at root, such as root.analytics
          rule: self.metadata.name == 'root' || self.metadata.name.startsWith('root.')
        - message: 'root has all of every partition: spec.capacity, spec.maxCapacity and spec.partitions belong on its children'
          rule: self.metadata.name != 'root' || !has(self.spec) || !(has(self.spec.capacity) || has(self.spec.maxCapacity) || has(self.spec.partitions))
        - message: metadata.name must be at most 16 levels below root
          rule: self.metadata.name.matches('^[^.]*([.][^.]*){0,16}$')
    served: true
    storage: true
    subresources:
      status: {}
