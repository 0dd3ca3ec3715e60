---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: schedulerconfigs.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: SchedulerConfig
    plural: schedulerconfigs
    singular: schedulerconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .spec.partitionLabel
      name: Partition-Label
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Bobbin's settings. There is at most one, named default; without it every setting has its default.
        properties:
          spec:
            default: {}
            description: The settings. They apply as soon as they are edited.
            properties:
              allocation:
                default:
                  minimum:
                    cpu: 10m
                    memory: 16Mi
                description: The range of sizes that a container may have.
                properties:
                  maximum:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: A container larger than this waits as OutsideAllowedRange.
                    maxProperties: 64
                    nullable: true
                    type: object
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                  minimum:
                    additionalProperties:
                      maxLength: 40
                      minimum: 0.0
                      pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    default:
                      cpu: 10m
                      memory: 16Mi
                    description: A container is charged at least this. Its pod is not changed.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                      rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                type: object
              autoscalerPods:
                default: 10
                description: |-
                  How many unbound pods an ask that lacks nodes shows to autoscalers; a gang shows all its members.
                  0 shows none.
                format: int32
                maximum: 1000.0
                minimum: 0.0
                type: integer
              finishedPodsKept:
                default: 50
                description: |-
                  How many finished pods each ask, and each application's master, keeps for their logs. The
                  oldest successes go first, then the oldest failures.
                format: int32
                maximum: 100000.0
                minimum: 0.0
                type: integer
              localityWait:
                default: 3s
                description: How long an ask holds out before each step from node to rack to anywhere.
                maxLength: 40
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              masterBlacklist:
                default:
                  enabled: true
                  thresholdPercent: 20
                description: Keeps an application's master off the nodes where it has failed.
                properties:
                  enabled:
                    default: true
                    description: Whether masters avoid the nodes where they failed.
                    type: boolean
                  thresholdPercent:
                    default: 20
                    description: |-
                      The blacklist is strict while it holds at most this percentage of the nodes on which the
                      master may run. Past that it is a preference.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    type: integer
                type: object
              maxPriority:
                default: 100
                description: A higher application priority is lowered to this.
                format: int32
                maximum: 2147483647.0
                minimum: -2147483648.0
                type: integer
              networkTiers:
                default: []
                description: The node labels that stand for the tiers of a Volcano PodGroup's networkTopology, the closest first.
                items:
                  properties:
                    label:
                      description: The node label whose value the nodes of one such domain share.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    name:
                      description: What a PodGroup's highestTierName calls it.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - label
                  - name
                  type: object
                maxItems: 16
                type: array
              nodeLostTimeout:
                default: 5m
                description: How long a pod may be overdue to go on a silent node before its replacement starts anyway.
                maxLength: 40
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              nodeQuarantine:
                default:
                  applications: 3
                  duration: 30m
                  enabled: true
                  maxPercent: 20
                description: Keeps new containers off the nodes on which several applications have failed in a row.
                properties:
                  applications:
                    default: 3
                    description: How many different applications must fail on a node in a row, within a minute of starting or without starting.
                    format: int32
                    maximum: 100.0
                    minimum: 1.0
                    type: integer
                  duration:
                    default: 30m
                    description: How long nothing new is placed there. The node is then tried with one container.
                    maxLength: 40
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
                  enabled:
                    default: true
                    description: Whether nodes are quarantined. Turning it off lifts every quarantine.
                    type: boolean
                  maxPercent:
                    default: 20
                    description: At most this percentage of a partition's ready nodes is quarantined, though one of two or more always may be.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    type: integer
                type: object
              nodeSelector:
                additionalProperties:
                  type: string
                default: {}
                description: 'The labels of the nodes that Bobbin uses and counts. Empty: all nodes.'
                maxProperties: 64
                type: object
              partitionLabel:
                default: bobbin.dev/partition
                description: The node label that names its partition. A node without it is in the partition `default`.
                maxLength: 317
                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              partitions:
                default: []
                description: Settings for partitions, `default` included. A partition need not be listed to exist.
                items:
                  properties:
                    lendIdle:
                      default: false
                      description: Whether workers from the default partition may use the room that its own asks leave.
                      type: boolean
                    maxResources:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: What the pool can autoscale to. Maximums are then shares of this, and not of today's nodes.
                      maxProperties: 64
                      nullable: true
                      type: object
                      x-kubernetes-validations:
                      - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                        rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                    name:
                      description: The value of the partition label on its nodes, or `default`.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    nodeOrder:
                      default: Pack
                      description: 'Pack: choose the node with the least room that fits. Spread: the node with the most.'
                      enum:
                      - Pack
                      - Spread
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              placementRules:
                default: []
                description: Choose the queue of an application that leaves it at root.default. The first that matches applies.
                items:
                  properties:
                    create:
                      description: 'Whether a missing queue is made, where its parent makes queues on demand. Unset: true.'
                      nullable: true
                      type: boolean
                    declared:
                      description: 'Leaf: a queue that was made on demand counts as missing. Parent: so does one whose parent was, or would have to be.'
                      enum:
                      - Leaf
                      - Parent
                      type: string
                    else:
                      description: |-
                        What becomes of the application if the queue cannot be used. Wait: it waits for it. Next: the next rule is tried.
                        Reject: it fails as PlacementRejected. Unset: Wait.
                      enum:
                      - Wait
                      - Next
                      - Reject
                      type: string
                    elseWhen:
                      description: |-
                        The cases in which else applies. In the others the application waits. Missing: there is no such queue, or a
                        variable has no value. Parent: it is no leaf. Closed: it is stopped, or does not admit the user. Unset: all three.
                      items:
                        enum:
                        - Missing
                        - Parent
                        - Closed
                        type: string
                      maxItems: 3
                      type: array
                    group:
                      description: Matches one of its groups.
                      maxLength: 256
                      nullable: true
                      type: string
                    name:
                      description: Matches its name.
                      maxLength: 256
                      nullable: true
                      type: string
                    namespace:
                      description: |-
                        Matches the application's namespace. In each of these five, * stands for any text, and unset
                        matches everything.
                      maxLength: 256
                      nullable: true
                      type: string
                    override:
                      default: false
                      description: Whether it also applies to an application that names a queue.
                      type: boolean
                    queue:
                      description: |-
                        The queue, such as root.users.{user}. These are filled in: {namespace}, {user}, {name}; {group}, the first that
                        matched; {primaryGroup}, the first of all; {secondaryGroup}, the first of the others that has a queue there;
                        {anyGroup}, the first of all that has; and, as a whole part, {specified}, the queue that it names.
                      maxLength: 253
                      pattern: ^((([\p{L}\p{N}_-][@+]?|\{(namespace|user|group|name|primaryGroup|secondaryGroup|anyGroup)\})+|\{specified\})\.)*(([\p{L}\p{N}_-][@+]?|\{(namespace|user|group|name|primaryGroup|secondaryGroup|anyGroup)\})+|\{specified\})$
                      type: string
                    reject:
                      description: 'In place of a queue: the application fails as PlacementRejected.'
                      type: boolean
                    specified:
                      description: Matches the queue that it names, as written or by its path. One that names none does not match.
                      maxLength: 256
                      nullable: true
                      type: string
                    user:
                      description: Matches its user.
                      maxLength: 256
                      nullable: true
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set either queue, or reject to true
                    rule: has(self.queue) != (has(self.reject) && self.reject)
                maxItems: 1000
                type: array
              preemption:
                default:
                  balance: false
                  enabled: true
                  minimumRuntime: 0s
                  notice: 15s
                  oversized: Keep
                description: Takes back borrowed room for a queue that is below its guarantee.
                properties:
                  balance:
                    default: false
                    description: Whether siblings that both borrow are evened out.
                    type: boolean
                  enabled:
                    default: true
                    description: Whether anything is ever preempted.
                    type: boolean
                  minimumRuntime:
                    default: 0s
                    description: Nothing is taken before it has run this long.
                    maxLength: 40
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  notice:
                    default: 15s
                    description: How long a victim runs on after it is told. Its pod's own grace period follows.
                    maxLength: 40
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  oversized:
                    default: Keep
                    description: |-
                      What becomes of a gang or container that lies partly within its queue's guarantee. Keep: it runs on. Take: it may
                      be taken whole for another queue's guarantee.
                    enum:
                    - Keep
                    - Take
                    type: string
                type: object
              priorityClasses:
                default: []
                description: The priority of an application that sets none, by the PriorityClass of its pods.
                items:
                  properties:
                    name:
                      description: What a pod's priorityClassName says.
                      maxLength: 253
                      minLength: 1
                      type: string
                    priority:
                      description: The application priority that it stands for. The usual caps apply.
                      format: int32
                      maximum: 2147483647.0
                      minimum: -2147483648.0
                      type: integer
                  required:
                  - name
                  - priority
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              profiles:
                default: []
                description: Named sizes, which an ask or a master can use in place of spelling out its own.
                items:
                  properties:
                    name:
                      description: What an ask's or a master's `profile` names.
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                    resources:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: |-
                        The requests of the template's first container, where it sets none itself. All but cpu become
                        its limits too.
                      maxProperties: 64
                      type: object
                      x-kubernetes-validations:
                      - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                        rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                  required:
                  - name
                  - resources
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              rackLabel:
                default: topology.kubernetes.io/zone
                description: The node label that names its rack. Nodes without it share one rack.
                maxLength: 317
                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              safeToEvict:
                default: false
                description: Whether Cluster Autoscaler may evict an ask's containers, other than a gang's, to remove their node.
                type: boolean
              scaleUpLead:
                default: 5m
                description: In a partition with maxResources, how long before a reservation's slot its nodes are asked for.
                maxLength: 40
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              schedulerNames:
                default: []
                description: Further values of a pod's schedulerName that Bobbin answers to, such as yunikorn.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-validations:
                - message: default-scheduler is kube-scheduler's
                  rule: '!(''default-scheduler'' in self)'
              volumeTimeout:
                default: 5m
                description: How long room is held for a pod whose volumes are being bound or whose devices are being readied. It then waits as long again.
                maxLength: 40
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
                x-kubernetes-validations:
                - message: must be above zero
                  rule: self.matches('[1-9]')
            type: object
          status:
            description: Whether the settings are in effect.
            nullable: true
            properties:
              conditions:
                description: 'Ready: the operator has applied the settings.'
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
              nodes:
                default: 0
                description: The ready nodes that the node selector takes.
                format: int64
                minimum: 0.0
                type: integer
              observedGeneration:
                description: The generation of the spec that is in effect.
                format: int64
                nullable: true
                type: integer
            type: object
        title: SchedulerConfig
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be default
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
