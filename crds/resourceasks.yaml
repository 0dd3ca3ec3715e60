---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: resourceasks.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: ResourceAsk
    plural: resourceasks
    shortNames:
    - ask
    singular: resourceask
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.application
      name: Application
      type: string
    - jsonPath: .spec.count
      name: Count
      type: integer
    - jsonPath: .status.pending
      name: Pending
      type: integer
    - jsonPath: .status.running
      name: Running
      type: integer
    - jsonPath: .status.succeeded
      name: Succeeded
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.position
      name: Position
      type: integer
    - jsonPath: .status.expectedStart
      name: Expected-Start
      type: string
    - jsonPath: .status.startedAt
      name: Started
      priority: 1
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A number of like containers for an application. Each becomes a pod when it is granted a node.
        properties:
          spec:
            description: The containers that are wanted.
            properties:
              application:
                description: The BatchApplication, in the same namespace, that the containers belong to. Immutable.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              avoidNodes:
                description: Nodes on which no further container is placed.
                items:
                  maxLength: 253
                  type: string
                maxItems: 1000
                type: array
              count:
                default: 1
                description: |-
                  Containers 0 to count-1 are granted, in order. Lowering it stops the higher indexes; those
                  that had not ended run again if it is raised.
                format: int32
                maximum: 100000.0
                minimum: 0.0
                type: integer
              locality:
                description: The nodes and racks to prefer or keep to.
                nullable: true
                properties:
                  nodes:
                    description: The nodes to try first. The rack of a named node is implied.
                    items:
                      properties:
                        count:
                          description: 'How many containers to put there. Unset: as many as fit.'
                          format: int32
                          maximum: 100000.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        name:
                          description: The node or rack.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  racks:
                    description: The racks to try next. A rack's count includes the containers on its named nodes.
                    items:
                      properties:
                        count:
                          description: 'How many containers to put there. Unset: as many as fit.'
                          format: int32
                          maximum: 100000.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        name:
                          description: The node or rack.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  relax:
                    default: Any
                    description: |-
                      How far to fall back. Any: anywhere. Rack: these racks, or any one rack if none is named.
                      Node: only the nodes named.
                    enum:
                    - Any
                    - Rack
                    - Node
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'relax: Node needs at least one entry in nodes'
                  rule: self.relax != 'Node' || (has(self.nodes) && size(self.nodes) > 0)
              maxFailed:
                description: Once this many containers have failed for good, the rest are stopped or never started.
                format: int32
                maximum: 100000.0
                minimum: 1.0
                nullable: true
                type: integer
              maxRunning:
                description: At most this many run at once. Lowering it stops nothing, so 0 pauses new grants.
                format: int32
                maximum: 100000.0
                minimum: 0.0
                nullable: true
                type: integer
              minCount:
                description: 'A gang: this many are granted together, or none is.'
                format: int32
                maximum: 100000.0
                minimum: 1.0
                nullable: true
                type: integer
              onFailure:
                description: |-
                  RestartContainer, or RestartGang: when one container fails or is lost, all run again. Unset:
                  RestartGang if minCount equals count.
                enum:
                - RestartContainer
                - RestartGang
                type: string
              partition:
                description: 'The partition to run in. Unset: the application''s. Immutable.'
                maxLength: 63
                nullable: true
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              priority:
                default: 0
                description: Among an application's asks, the larger goes first.
                format: int32
                maximum: 2147483647.0
                minimum: -2147483648.0
                type: integer
              profile:
                description: A size from the SchedulerConfig's profiles, for the template's first container.
                maxLength: 63
                nullable: true
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              release:
                description: Indexes to stop for good.
                items:
                  format: int32
                  maximum: 99999.0
                  minimum: 0.0
                  type: integer
                maxItems: 10000
                type: array
              resize:
                description: New sizes for running containers, applied in place. A fault in one shows in status.updateErrors.
                items:
                  properties:
                    index:
                      description: The container.
                      format: int64
                      type: integer
                    resources:
                      additionalProperties:
                        maxLength: 40
                        pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: The requests of cpu and memory for the template's first container.
                      maxProperties: 64
                      type: object
                  required:
                  - index
                  - resources
                  type: object
                maxItems: 1000
                type: array
              retries:
                default: 0
                description: How many more times a container, or a gang that restarts, runs after a failure of its own, on another node if it can.
                format: int32
                maximum: 10000.0
                minimum: 0.0
                type: integer
              template:
                description: The pod to make for each container. Immutable.
                properties:
                  spec:
                    description: 'A pod''s spec: see `kubectl explain pod.spec`.'
                    properties:
                      containers:
                        description: As in a pod. The result comes from these.
                        items:
                          properties:
                            resources:
                              description: The container's size.
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: What it may use.
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: What it is charged.
                                  type: object
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      initContainers:
                        description: As in a pod.
                        items:
                          properties:
                            resources:
                              description: The container's size.
                              properties:
                                limits:
                                  additionalProperties:
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: What it may use.
                                  type: object
                                requests:
                                  additionalProperties:
                                    pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                                    x-kubernetes-preserve-unknown-fields: true
                                  description: What it is charged.
                                  type: object
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        type: array
                      restartPolicy:
                        description: Always Never, since Bobbin does the retrying.
                        enum:
                        - Never
                        type: string
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: is immutable
                  rule: self == oldSelf
              timeLimit:
                description: |-
                  Its containers are stopped once it has run for this long, and it fails. Waiting and suspension do not count, and a
                  gang that is preempted whole starts afresh.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
                x-kubernetes-validations:
                - message: must be above zero
                  rule: self.matches('[1-9]')
              topology:
                description: Keeps the containers close together, as in one rack.
                nullable: true
                properties:
                  preferred:
                    description: A node label. The containers share one value of it if that can be had now, and else take as few as they can.
                    maxLength: 317
                    nullable: true
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  required:
                    description: A node label, such as a rack's. All the containers that run at one time share one value of it.
                    maxLength: 317
                    nullable: true
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                type: object
            required:
            - application
            - template
            type: object
            x-kubernetes-validations:
            - fieldPath: .partition
              message: is immutable
              rule: 'has(self.partition) ? has(oldSelf.partition) && self.partition == oldSelf.partition : !has(oldSelf.partition)'
            - fieldPath: .minCount
              message: must not be above count
              rule: '!has(self.minCount) || !has(self.count) || self.count == 0 || self.minCount <= self.count'
            - fieldPath: .minCount
              message: must not be above maxRunning
              rule: '!has(self.minCount) || !has(self.maxRunning) || self.maxRunning == 0 || self.minCount <= self.maxRunning'
          status:
            description: How the containers stand. This is also Bobbin's only record of those that have ended.
            nullable: true
            properties:
              backfillUntil:
                description: Room that is held for another stands idle, and it would start there now if its timeLimit ended by this time.
                format: date-time
                nullable: true
                type: string
              cluster:
                description: 'At a hub: the member that is its home. Once set it never changes.'
                nullable: true
                type: string
              conditions:
                description: Complete or Failed once every container has ended, and Waiting while there is a reason.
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
              expectedStart:
                description: 'While it waits with nothing running: when it is expected to start, where that can be told. Rounded up to a minute.'
                format: date-time
                nullable: true
                type: string
              expectedStartBasis:
                description: 'Bound: it starts by expectedStart, unless it is outranked or nodes go. Guess: it may start sooner or later.'
                enum:
                - Bound
                - Guess
                type: string
              failed:
                default: 0
                description: Containers that failed with no retry left.
                format: int64
                minimum: 0.0
                type: integer
              failedIndexes:
                description: The indexes that failed with no retry left.
                type: string
              gangStarted:
                description: Whether its gang has been whole, and some of it has run ever since. Replacements then come one by one.
                type: boolean
              message:
                description: The reason in full.
                type: string
              meter:
                description: The record that resourceSeconds comes from, which has the running containers too.
                nullable: true
                properties:
                  asOf:
                    description: When a container last came, went or was resized.
                    format: date-time
                    nullable: true
                    type: string
                  covers:
                    description: The containers or asks that it counts, by which a new leader tells what came and went unseen.
                    type: string
                  preemptions:
                    description: How many containers were preempted.
                    format: int64
                    type: integer
                  resources:
                    description: The figures for each resource, in thousandths of a core, a MiB or a unit.
                    items:
                      properties:
                        ended:
                          description: The part of total whose containers have ended.
                          format: int64
                          type: integer
                        held:
                          description: What has been held since asOf.
                          format: int64
                          type: integer
                        name:
                          default: ''
                          description: The resource.
                          type: string
                        preempted:
                          description: The part of ended whose containers were preempted.
                          format: int64
                          type: integer
                        total:
                          description: What was held until asOf, times seconds.
                          format: int64
                          type: integer
                      type: object
                    type: array
                type: object
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              outstandingLocality:
                description: What is left of the counts in spec.locality, with the racks that its nodes imply.
                nullable: true
                properties:
                  nodes:
                    description: By node.
                    items:
                      properties:
                        count:
                          description: 'How many containers to put there. Unset: as many as fit.'
                          format: int32
                          maximum: 100000.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        name:
                          description: The node or rack.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  racks:
                    description: By rack. Nodes without a rack label are in the rack `/default-rack`.
                    items:
                      properties:
                        count:
                          description: 'How many containers to put there. Unset: as many as fit.'
                          format: int32
                          maximum: 100000.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        name:
                          description: The node or rack.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                type: object
              pending:
                default: 0
                description: Containers that have yet to be given a node.
                format: int64
                minimum: 0.0
                type: integer
              position:
                description: 'While it waits: its application''s place in its leaf''s line, from 1. Only for the first 100.'
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              preemptedResourceSeconds:
                additionalProperties:
                  format: uint64
                  minimum: 0.0
                  type: integer
                description: The part of resourceSeconds whose containers were preempted.
                type: object
              preemptionNotices:
                description: 'The containers that are about to be preempted, or stopped at a time limit: the first 1,000.'
                items:
                  properties:
                    index:
                      description: The container.
                      format: int64
                      minimum: 0.0
                      type: integer
                    preemptAt:
                      description: When it will be stopped, unless the need passes.
                      format: date-time
                      type: string
                  required:
                  - index
                  - preemptAt
                  type: object
                type: array
              reason:
                description: One word for why containers wait, or why the ask ended.
                type: string
              recentEndings:
                description: The latest endings, oldest first. A gap in their sequence means that some were dropped.
                items:
                  properties:
                    diagnostics:
                      description: What happened, in words.
                      type: string
                    exitStatus:
                      description: Its exit code, or one of YARN's negative statuses, such as -100 for a lost container.
                      format: int32
                      type: integer
                    index:
                      description: The container.
                      format: int64
                      minimum: 0.0
                      type: integer
                    node:
                      description: Where it ran.
                      type: string
                    sequence:
                      description: Counts the ask's endings, from 1.
                      format: int64
                      minimum: 0.0
                      type: integer
                  required:
                  - exitStatus
                  - index
                  - node
                  - sequence
                  type: object
                type: array
              released:
                default: 0
                description: Containers that were released.
                format: int64
                minimum: 0.0
                type: integer
              releasedIndexes:
                description: The indexes that were released.
                type: string
              reruns:
                description: The containers that have had a pod and are due another.
                items:
                  properties:
                    indexes:
                      description: The indexes that this entry describes.
                      type: string
                    retriesUsed:
                      description: How many retries each has used.
                      format: int64
                      minimum: 0.0
                      type: integer
                    tries:
                      description: How many pods each has had, for whatever cause. This numbers its next pod.
                      format: int64
                      minimum: 0.0
                      type: integer
                  required:
                  - indexes
                  - retriesUsed
                  - tries
                  type: object
                type: array
              resourceSeconds:
                additionalProperties:
                  format: uint64
                  minimum: 0.0
                  type: integer
                description: The core-seconds, MiB-seconds and unit-seconds of its containers that have ended.
                type: object
              retriesUsed:
                default: 0
                description: The retries that all the containers have used.
                format: int64
                minimum: 0.0
                type: integer
              routing:
                description: 'At a hub: the router''s record.'
                nullable: true
                properties:
                  copyUid:
                    description: The UID of its copy in its home. No other copy is ever started.
                    nullable: true
                    type: string
                  lost:
                    description: Its copy has gone, or its home was declared lost. If the copy is seen again it is deleted.
                    type: boolean
                  setbacks:
                    description: The members that were tried in vain since the spec was last edited.
                    items:
                      properties:
                        cluster:
                          description: The member.
                          type: string
                        message:
                          description: Why, in the member's words.
                          type: string
                        refused:
                          description: False if it only did not answer in time.
                          type: boolean
                      required:
                      - cluster
                      - message
                      - refused
                      type: object
                    type: array
                  staleSince:
                    description: When its home was found to be out of reach. The rest of the status is from before that.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              runTime:
                description: Its running time before runningSince, or in all while it holds no room.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              running:
                default: 0
                description: Containers that have a node and have not ended.
                format: int64
                minimum: 0.0
                type: integer
              runningSince:
                description: Since when it has held room without a break.
                format: date-time
                nullable: true
                type: string
              spentLocality:
                description: How much of the counts in spec.locality went to containers that have ended for good.
                nullable: true
                properties:
                  nodes:
                    description: By node.
                    items:
                      properties:
                        count:
                          description: 'How many containers to put there. Unset: as many as fit.'
                          format: int32
                          maximum: 100000.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        name:
                          description: The node or rack.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  racks:
                    description: By rack. Nodes without a rack label are in the rack `/default-rack`.
                    items:
                      properties:
                        count:
                          description: 'How many containers to put there. Unset: as many as fit.'
                          format: int32
                          maximum: 100000.0
                          minimum: 0.0
                          nullable: true
                          type: integer
                        name:
                          description: The node or rack.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                type: object
              startedAt:
                description: When its first container was granted a node.
                format: date-time
                nullable: true
                type: string
              succeeded:
                default: 0
                description: Containers that exited 0.
                format: int64
                minimum: 0.0
                type: integer
              succeededIndexes:
                description: The indexes that succeeded, such as 0-6,9.
                type: string
              updateErrors:
                description: The entries of spec.resize that cannot be carried out.
                items:
                  properties:
                    index:
                      description: The container.
                      format: int64
                      type: integer
                    message:
                      description: The reason in full.
                      type: string
                    reason:
                      description: INVALID_CONTAINER_ID, UPDATE_OUTSTANDING_ERROR, RESOURCE_OUTSIDE_ALLOWED_RANGE or RESIZE_NOT_POSSIBLE.
                      type: string
                  required:
                  - index
                  - message
                  - reason
                  type: object
                type: array
              waited:
                additionalProperties:
                  format: uint64
                  minimum: 0.0
                  type: integer
                description: Seconds under each reason for which it has waited, before waitingSince.
                type: object
              waitingSince:
                description: Since when it has waited for its present reason.
                format: date-time
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: ResourceAsk
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, since it becomes a label value
          rule: size(self.metadata.name) <= 63
    selectableFields:
    - jsonPath: .spec.application
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.count
        statusReplicasPath: .status.running
      status: {}
