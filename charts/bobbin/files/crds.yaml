---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: batchapplications.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: BatchApplication
    plural: batchapplications
    shortNames:
    - bapp
    singular: batchapplication
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.queue
      name: Queue
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.containers.pending
      name: Pending
      type: integer
    - jsonPath: .status.containers.running
      name: Running
      type: integer
    - jsonPath: .status.containers.succeeded
      name: Succeeded
      type: integer
    - jsonPath: .status.containers.failed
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
    - jsonPath: .status.expectedStartBasis
      name: Basis
      priority: 1
      type: string
    - jsonPath: .status.startedAt
      name: Started
      priority: 1
      type: date
    - jsonPath: .status.cluster
      name: Cluster
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A job. With a master it ends when the master does; with asks only, when its containers have; with neither, when a client reports the end.
        properties:
          spec:
            description: What to run, and in which queue.
            properties:
              asks:
                description: |-
                  Each becomes the ResourceAsk APPLICATION-NAME. A field edited here is passed on to it; otherwise
                  an edit of the ResourceAsk, such as `kubectl scale`, stands.
                items:
                  description: What a ResourceAsk and an application's inline ask have in common.
                  properties:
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
                    name:
                      description: Tells the application's asks apart.
                      maxLength: 61
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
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
                  - name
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
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              gang:
                default: false
                description: Whether the master and the inline asks are granted together. Immutable.
                type: boolean
              groups:
                description: Groups of the caller's, checked as user is. Immutable.
                items:
                  maxLength: 256
                  type: string
                maxItems: 64
                nullable: true
                type: array
              kill:
                default: false
                description: True ends the application and keeps its record.
                type: boolean
              lifetime:
                description: 'It is killed this long after its creation, waiting included. Unset: the queue''s default.'
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              livenessTimeout:
                description: An unmanaged application fails when its status.report has not changed for this long.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
                x-kubernetes-validations:
                - message: must be above zero
                  rule: self.matches('[1-9]')
              master:
                description: The container that steers the application. Its asks wait until it is placed.
                nullable: true
                properties:
                  failAttempt:
                    description: Set it to the current attempt's number to fail that attempt.
                    format: int32
                    maximum: 2147483647.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  failureWindow:
                    description: Failures older than this stop counting against maxAttempts.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  keepContainers:
                    default: false
                    description: Whether containers, and the asks that a master made, are handed to the next attempt.
                    type: boolean
                  livenessTimeout:
                    description: The attempt fails when its master has run for this long without changing status.report.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                    x-kubernetes-validations:
                    - message: must be above zero
                      rule: self.matches('[1-9]')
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
                  maxAttempts:
                    default: 2
                    description: |-
                      The application fails when this many attempts have. A lost or preempted master does not
                      count, except that 1 never starts a second master, whatever ended the first.
                    format: int32
                    maximum: 1000000.0
                    minimum: 1.0
                    type: integer
                  partition:
                    description: 'The partition to run in. Unset: the application''s.'
                    maxLength: 63
                    nullable: true
                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  profile:
                    description: A size from the SchedulerConfig's profiles, for the template's first container.
                    maxLength: 63
                    nullable: true
                    pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    type: string
                  resize:
                    additionalProperties:
                      maxLength: 40
                      pattern: ^[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                      x-kubernetes-int-or-string: true
                    description: New requests of cpu and memory for the running master's first container, applied in place.
                    maxProperties: 64
                    type: object
                  template:
                    description: The pod to make for each attempt. An edit applies from the next attempt.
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
                required:
                - template
                type: object
                x-kubernetes-validations:
                - message: with a failureWindow, maxAttempts must be at most 1000
                  rule: '!has(self.failureWindow) || self.maxAttempts <= 1000'
              partition:
                description: 'The partition to run in. Unset: the queue''s default. Immutable.'
                maxLength: 63
                nullable: true
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              priority:
                description: 'In a Fifo leaf the larger goes first. Unset: the queue''s default.'
                format: int32
                maximum: 2147483647.0
                minimum: -2147483648.0
                nullable: true
                type: integer
              queue:
                default: root.default
                description: A leaf queue's path, or its last part if no other leaf has that, or an alias. Edit it to move the application.
                maxLength: 253
                pattern: ^([\p{L}\p{N}_-][@+]?)+([. ]([\p{L}\p{N}_-][@+]?)+)*$
                type: string
                x-kubernetes-validations:
                - message: a path starts with root, in lower case
                  rule: self.startsWith('root.') || !self.matches('^(?i)root[.]')
              reservation:
                description: A Reservation in its namespace. It waits for the next slot, and has that room while the slot lasts.
                maxLength: 253
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              service:
                default: false
                description: |-
                  Makes a headless Service of the application's name. The master is then master.APPLICATION, and
                  each container ASK-INDEX.APPLICATION. Immutable.
                type: boolean
              startTimeout:
                default: 30m
                description: How long each pod may take from being placed to running.
                maxLength: 40
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              suspend:
                default: false
                description: While true, the application holds nothing and runs nothing. What was stopped runs again afterwards.
                type: boolean
              timeLimit:
                description: |-
                  It fails once it has run for this long. Waiting and suspension do not count, and a gang that is preempted whole
                  starts afresh. A limit lets it start early, in room that is held for larger work. Unset: the queue's default.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
                x-kubernetes-validations:
                - message: must be above zero
                  rule: self.matches('[1-9]')
              topology:
                description: Keeps the master and the inline asks, or the plain pods, close together, as in one rack.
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
              ttlSecondsAfterFinished:
                description: Deletes the application, with its asks and pods, this long after it ends.
                format: int32
                maximum: 2147483647.0
                minimum: 0.0
                nullable: true
                type: integer
              user:
                description: |-
                  Who it runs for: the caller's own name, unless the caller holds the verb submit-as. Unset: the
                  namespace is the user. Immutable.
                maxLength: 256
                minLength: 1
                nullable: true
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .partition
              message: is immutable
              rule: 'has(self.partition) ? has(oldSelf.partition) && self.partition == oldSelf.partition : !has(oldSelf.partition)'
            - fieldPath: .user
              message: is immutable
              rule: 'has(self.user) ? has(oldSelf.user) && self.user == oldSelf.user : !has(oldSelf.user)'
            - fieldPath: .groups
              message: is immutable
              rule: 'has(self.groups) ? has(oldSelf.groups) && self.groups == oldSelf.groups : !has(oldSelf.groups)'
            - fieldPath: .gang
              message: is immutable
              rule: 'has(self.gang) ? has(oldSelf.gang) && self.gang == oldSelf.gang : !has(oldSelf.gang)'
            - fieldPath: .service
              message: is immutable
              rule: 'has(self.service) ? has(oldSelf.service) && self.service == oldSelf.service : !has(oldSelf.service)'
            - message: spec.livenessTimeout is for an application with neither master nor asks; a master has spec.master.livenessTimeout
              rule: '!has(self.livenessTimeout) || (!has(self.master) && (!has(self.asks) || size(self.asks) == 0))'
            - message: spec.master cannot be added or removed
              rule: has(self.master) == has(oldSelf.master)
          status:
            description: How the application stands. This is also Bobbin's only record of its attempts and its end.
            nullable: true
            properties:
              attempts:
                description: The master's newest attempts, oldest first.
                items:
                  properties:
                    diagnostics:
                      description: What happened, in words.
                      type: string
                    endedAt:
                      description: When its ending was recorded.
                      format: date-time
                      nullable: true
                      type: string
                    exitStatus:
                      description: 'Once it has ended: its exit code, or one of YARN''s negative statuses.'
                      format: int32
                      nullable: true
                      type: integer
                    node:
                      description: The master's node.
                      nullable: true
                      type: string
                    number:
                      description: Counts the attempts, from 1.
                      format: int64
                      minimum: 0.0
                      type: integer
                    placedAt:
                      description: When the master was given its node.
                      format: date-time
                      nullable: true
                      type: string
                    placedBy:
                      description: The replica of the operator that placed it. No other makes its pod.
                      nullable: true
                      type: string
                    pod:
                      description: The master's pod. Unset while it waits to be placed again.
                      nullable: true
                      type: string
                    turnedAway:
                      description: How many of this attempt's pods were turned away before they could start.
                      format: int64
                      minimum: 0.0
                      nullable: true
                      type: integer
                  required:
                  - number
                  type: object
                type: array
              backfillUntil:
                description: Room that is held for another stands idle, and it would start there now if its timeLimit ended by this time.
                format: date-time
                nullable: true
                type: string
              blacklistedNodes:
                description: The nodes that the master avoids, having failed there.
                items:
                  type: string
                type: array
              cluster:
                description: 'At a hub: the member that is its home. Once set it never changes.'
                nullable: true
                type: string
              clusterNodes:
                description: |-
                  The ready nodes in the queue's default partition if that is a named one, else all of them.
                  Kept up to date only for a live master.
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              conditions:
                description: Complete or Failed once it has ended, as on a Job, and Waiting while there is a reason.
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
              containers:
                default:
                  failed: 0
                  pending: 0
                  running: 0
                  succeeded: 0
                description: The containers of all its asks. The master is not among them.
                properties:
                  failed:
                    default: 0
                    description: Containers that failed with no retry left.
                    format: int64
                    minimum: 0.0
                    type: integer
                  pending:
                    default: 0
                    description: Containers that have yet to be given a node.
                    format: int64
                    minimum: 0.0
                    type: integer
                  running:
                    default: 0
                    description: Containers that have a node and have not ended.
                    format: int64
                    minimum: 0.0
                    type: integer
                  succeeded:
                    default: 0
                    description: Containers that exited 0.
                    format: int64
                    minimum: 0.0
                    type: integer
                type: object
              deadline:
                description: When its lifetime ends.
                format: date-time
                nullable: true
                type: string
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
              failedAttempts:
                default: 0
                description: The attempts that count against maxAttempts.
                format: int64
                minimum: 0.0
                type: integer
              failureTimes:
                description: With a failureWindow, when each of those ended.
                items:
                  description: Time is a wrapper around time.Time which supports correct marshaling to YAML and JSON.  Wrappers are provided for many of the factory methods that the time package offers.
                  format: date-time
                  type: string
                type: array
              finishedAt:
                description: When it ended.
                format: date-time
                nullable: true
                type: string
              gangStarted:
                description: Whether its own gang, or that of its plain pods, has started. Replacements then come one by one.
                type: boolean
              headroom:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                description: How much more it could be granted now. Only for a live master.
                nullable: true
                type: object
              maxAllocation:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                description: The largest that a container may be, if there is a limit. Only for a live master.
                nullable: true
                type: object
              message:
                description: The reason in full.
                type: string
              meters:
                description: The record that resourceSeconds comes from, which has the running containers too.
                nullable: true
                properties:
                  asks:
                    description: The sum of its asks' meters.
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
                  deletedAsks:
                    description: What the asks had used that have since been deleted.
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
                  own:
                    description: Its masters, or its plain pods.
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
                type: object
              minAllocation:
                additionalProperties:
                  maxLength: 40
                  minimum: 0.0
                  pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                  x-kubernetes-int-or-string: true
                description: The least that a container is charged. Only for a live master.
                nullable: true
                type: object
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              phase:
                default: Pending
                description: |-
                  Pending; Accepted once admitted to its queue; Running once its master, or without one any
                  container, has started; then Succeeded, Failed or Killed, for good.
                enum:
                - Pending
                - Accepted
                - Running
                - Succeeded
                - Failed
                - Killed
                type: string
              position:
                description: 'While it waits: its place in its leaf''s line, from 1. Only for the first 100.'
                format: int64
                minimum: 0.0
                nullable: true
                type: integer
              preemptAt:
                description: 'When the master will be stopped: at its time limit, or by preemption unless the need passes.'
                format: date-time
                nullable: true
                type: string
              preemptedResourceSeconds:
                additionalProperties:
                  format: uint64
                  minimum: 0.0
                  type: integer
                description: The part of resourceSeconds whose containers were preempted.
                type: object
              priority:
                default: 0
                description: The priority in effect.
                format: int32
                type: integer
              queue:
                description: The path of the queue that it is in or waits to enter.
                type: string
              reason:
                description: One word for why it waits, or why it ended.
                type: string
              report:
                description: Written by the master, or by an unmanaged application's client.
                nullable: true
                properties:
                  diagnostics:
                    description: Becomes the application's message when it ends.
                    maxLength: 4096
                    nullable: true
                    type: string
                  finalStatus:
                    description: Succeeded, Failed or Killed. Setting it ends the application.
                    enum:
                    - Succeeded
                    - Failed
                    - Killed
                    type: string
                  heartbeat:
                    description: |-
                      Any text, such as the time. Any change to the report is a sign of life; this is for when nothing
                      else has changed.
                    maxLength: 64
                    nullable: true
                    type: string
                  progress:
                    description: How much of the work is done, as a percentage.
                    format: int32
                    maximum: 100.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  trackingUrl:
                    description: Where people can follow the application.
                    maxLength: 2048
                    nullable: true
                    type: string
                type: object
              requestedQueue:
                description: What spec.queue read when a placement rule chose the queue.
                nullable: true
                type: string
              resourceSeconds:
                additionalProperties:
                  format: uint64
                  minimum: 0.0
                  type: integer
                description: The core-seconds, MiB-seconds and unit-seconds of its containers that have ended.
                type: object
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
              runningSince:
                description: Since when it has held room without a break.
                format: date-time
                nullable: true
                type: string
              startedAt:
                description: When its first container was granted a node.
                format: date-time
                nullable: true
                type: string
              timeLimit:
                description: The time limit in effect.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
              updateErrors:
                description: Edits of the spec that could not be carried out.
                items:
                  properties:
                    field:
                      description: The field that was edited, such as spec.queue.
                      type: string
                    message:
                      description: The reason in full.
                      type: string
                    reason:
                      description: One word for why the edit waits.
                      type: string
                  required:
                  - field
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
        title: BatchApplication
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be at most 63 characters, since it becomes a label value
          rule: size(self.metadata.name) <= 63
        - message: metadata.name and each name in spec.asks, joined by a dash, must be at most 63 characters
          rule: '!has(self.spec) || !has(self.spec.asks) || self.spec.asks.all(ask, size(self.metadata.name) + size(ask.name) < 63)'
        - message: with spec.service, metadata.name must start with a letter and have no dot, since it names a Service
          rule: '!has(self.spec) || !self.spec.service || self.metadata.name.matches(''^[a-z][-a-z0-9]*$'')'
    selectableFields:
    - jsonPath: .status.phase
    - jsonPath: .status.queue
    served: true
    storage: true
    subresources:
      status: {}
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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: reservations.bobbin.dev
spec:
  group: bobbin.dev
  names:
    categories:
    - bobbin
    kind: Reservation
    plural: reservations
    shortNames:
    - bres
    singular: reservation
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.queue
      name: Queue
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.slots[0].start
      name: Start
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Room in a queue's guarantee, booked ahead for the applications of this namespace that name it.
        properties:
          spec:
            description: What to book, and when.
            properties:
              arrival:
                description: The earliest start. It may be past.
                format: date-time
                type: string
              deadline:
                description: The latest end.
                format: date-time
                type: string
              groups:
                description: Groups of the caller's, for the queue's access list. Immutable.
                items:
                  maxLength: 256
                  type: string
                maxItems: 64
                nullable: true
                type: array
              order:
                default: All
                description: |-
                  All: every stage, at any times. Any: the first that fits. Ordered: each after the last has ended.
                  OrderedNoGap: the same, with no idle time.
                enum:
                - All
                - Any
                - Ordered
                - OrderedNoGap
                type: string
              partition:
                description: 'The partition to book in. Unset: the queue''s default.'
                maxLength: 63
                nullable: true
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              queue:
                description: 'A leaf queue that is reservable: its path, its last part if no other leaf has that, or an alias.'
                maxLength: 253
                pattern: ^([\p{L}\p{N}_-][@+]?)+([. ]([\p{L}\p{N}_-][@+]?)+)*$
                type: string
                x-kubernetes-validations:
                - message: a path starts with root, in lower case
                  rule: self.startsWith('root.') || !self.matches('^(?i)root[.]')
              repeatEvery:
                description: The window from arrival to deadline comes again this often, at most every 366 days. The first may be past.
                maxLength: 40
                nullable: true
                pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                type: string
                x-kubernetes-validations:
                - message: must be above zero
                  rule: self.matches('[1-9]')
              stages:
                description: The work to find room for.
                items:
                  properties:
                    count:
                      default: 1
                      description: How many containers.
                      format: int32
                      maximum: 100000.0
                      minimum: 1.0
                      type: integer
                    duration:
                      description: How long each holds its room, rounded up to whole seconds.
                      maxLength: 40
                      pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                      type: string
                      x-kubernetes-validations:
                      - message: must be above zero
                        rule: self.matches('[1-9]')
                    gangSize:
                      default: 1
                      description: How many of them must have their room at once. Different gangs may get different times.
                      format: int32
                      maximum: 100000.0
                      minimum: 1.0
                      type: integer
                    resources:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: The size of each. A resource that is left out is not booked.
                      maxProperties: 64
                      type: object
                      x-kubernetes-validations:
                      - message: a resource must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME
                        rule: self.all(name, name in ['cpu', 'memory', 'ephemeral-storage', 'pods'] || name.startsWith('hugepages-') || name.contains('/'))
                  required:
                  - duration
                  - resources
                  type: object
                  x-kubernetes-validations:
                  - message: count must be a multiple of gangSize
                    rule: self.gangSize < 1 || self.count % self.gangSize == 0
                maxItems: 32
                minItems: 1
                type: array
              timeZone:
                description: 'With a repeatEvery of whole days, the zone whose wall clock the slots keep to, such as Europe/Berlin. Unset: UTC.'
                maxLength: 64
                nullable: true
                type: string
              user:
                description: 'Whose quota it counts against, checked as an application''s is. Unset: the namespace is the user. Immutable.'
                maxLength: 256
                minLength: 1
                nullable: true
                type: string
            required:
            - arrival
            - deadline
            - queue
            - stages
            type: object
            x-kubernetes-validations:
            - fieldPath: .user
              message: is immutable
              rule: 'has(self.user) ? has(oldSelf.user) && self.user == oldSelf.user : !has(oldSelf.user)'
            - fieldPath: .groups
              message: is immutable
              rule: 'has(self.groups) ? has(oldSelf.groups) && self.groups == oldSelf.groups : !has(oldSelf.groups)'
            - message: spec.timeZone is for a reservation with spec.repeatEvery
              rule: '!has(self.timeZone) || has(self.repeatEvery)'
          status:
            description: What has been booked, or why nothing has.
            nullable: true
            properties:
              booking:
                description: The record from which the slots are worked out.
                nullable: true
                properties:
                  gaveWay:
                    description: Whether it has given way. It is taken up again if its slots come to fit.
                    type: boolean
                  generation:
                    description: The generation of the spec that was accepted.
                    format: int64
                    type: integer
                  partition:
                    description: The partition.
                    type: string
                  queue:
                    description: The queue's path.
                    type: string
                  repeatEvery:
                    description: As in the spec that was accepted.
                    maxLength: 40
                    nullable: true
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h|d))+$
                    type: string
                  sequence:
                    description: Its place among the queue's bookings. The highest gives way first.
                    format: int64
                    minimum: 0.0
                    type: integer
                  sizes:
                    description: The size of a container of each stage.
                    items:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      type: object
                    type: array
                  slots:
                    description: The slots of the first window.
                    items:
                      properties:
                        count:
                          description: For how many containers.
                          format: int64
                          minimum: 0.0
                          type: integer
                        durationSeconds:
                          description: How long it lasts.
                          format: int64
                          minimum: 0.0
                          type: integer
                        stage:
                          description: Which stage it is for, from 0.
                          format: int64
                          minimum: 0.0
                          type: integer
                        startSeconds:
                          description: When it begins, counted from 1970 by the wall clock of timeZone.
                          format: int64
                          minimum: 0.0
                          type: integer
                      required:
                      - count
                      - durationSeconds
                      - stage
                      - startSeconds
                      type: object
                    type: array
                  timeZone:
                    description: As in the spec that was accepted.
                    nullable: true
                    type: string
                required:
                - generation
                - partition
                - queue
                - sequence
                - sizes
                - slots
                type: object
              cluster:
                description: 'At a hub: the member that is its home. Once set it never changes.'
                nullable: true
                type: string
              conditions:
                description: 'Accepted: it has a booking. EditRefused: that booking is an earlier spec''s.'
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
              earliestWindow:
                description: After a refusal, the earliest window that would have been accepted, if one was found.
                nullable: true
                properties:
                  arrival:
                    description: Its start.
                    format: date-time
                    type: string
                  deadline:
                    description: Its end.
                    format: date-time
                    type: string
                required:
                - arrival
                - deadline
                type: object
              message:
                description: The reason in full.
                type: string
              observedGeneration:
                description: The generation of the spec that this status describes.
                format: int64
                nullable: true
                type: integer
              phase:
                description: Accepted, Active during a slot, Expired after the last, or Refused.
                enum:
                - Accepted
                - Refused
                - Active
                - Expired
                type: string
              reason:
                description: Why it or its last edit was refused, or why it gave way, in a word.
                type: string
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
              slots:
                description: When it has which room; if it repeats, in the present window or the next. Slots that overlap add up.
                items:
                  properties:
                    count:
                      description: For how many of that stage's containers.
                      format: int64
                      minimum: 0.0
                      type: integer
                    end:
                      description: When it is over.
                      format: date-time
                      type: string
                    resources:
                      additionalProperties:
                        maxLength: 40
                        minimum: 0.0
                        pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,3})?$
                        x-kubernetes-int-or-string: true
                      description: What they have together.
                      type: object
                    stage:
                      description: Which of spec.stages it is for, from 0.
                      format: int64
                      minimum: 0.0
                      type: integer
                    start:
                      description: When it begins.
                      format: date-time
                      type: string
                  required:
                  - count
                  - end
                  - resources
                  - stage
                  - start
                  type: object
                type: array
            type: object
        required:
        - spec
        title: Reservation
        type: object
    served: true
    storage: true
    subresources:
      status: {}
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
