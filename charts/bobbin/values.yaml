image:
  # Build it from the Dockerfile, and push it where your nodes can pull it.
  repository: bobbin
  # Empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One leads, and the others stand by.
replicas: 2

lease:
  # It must be the same for every operator in the cluster, so change it only while none runs.
  namespace: kube-system
  # How long a standby waits for a leader that has gone silent.
  seconds: 15
  # How long one step may take before a replica counts as hung, stops renewing the Lease and is restarted.
  # null: the default of 120.
  hangSeconds: null
  # Whether renewals get the API server's priority level for leader election.
  flowSchema: true

hub:
  # true: run the router in place of the operator.
  enabled: false
  # Where it may read the members' kubeconfigs. Empty: the release's namespace.
  secretNamespaces: []
  # Whether those may run a command or read a file in the router's pod.
  allowLocalCredentials: false

member:
  # true: also make an account for a hub's router.
  enabled: false

server:
  # true: also run `bobbin server`, for history, usage, shared pages and YARN's REST API.
  enabled: false
  # Where users reach it, for the command line. Empty: its Service, which only pods can reach.
  url: ""
  serviceType: ClusterIP
  # A Secret whose key `url` is postgres://USER:PASSWORD@HOST/NAME. Empty: SQLite, on the volume.
  databaseSecret: ""
  # More than one needs PostgreSQL.
  replicas: 1
  volume:
    size: 10Gi
    storageClassName: ""
    # A claim of your own, in place of the one that the chart makes.
    existingClaim: ""
  retention: 400d
  tls:
    # false: plain HTTP, for when a mesh or a proxy in its pod encrypts.
    enabled: true
    # A Secret of type kubernetes.io/tls. Empty: the chart makes a certificate once, and keeps it.
    secret: ""
    # With a Secret of your own: what vouches for it, in PEM, unless users' machines trust that already.
    caCertificate: ""
  # A request with no credentials may read what this user may. Empty: it is refused.
  anonymousAs: ""
  # The addresses or ranges of an authenticating proxy. With any, the server may impersonate users.
  trustedProxies: []
  # Empty: 100m of cpu and 384Mi.
  resources: {}
  extraArgs: []

crds:
  # false: you apply crds/ yourself, before each install and upgrade.
  install: true

# The spec of each queue, by its path. For example:
#   root.analytics: {capacity: {percent: 60}}
queues: {}

# The spec of the SchedulerConfig. Empty: the chart makes none.
settings: {}

# Whether to install the policies that check users and groups, and those for namespaces labelled bobbin.dev/enforce.
# Without them, access lists and user limits rest on what each application claims.
admissionPolicies: true

# Whether to create root.default, with weight 0, when the operator starts with no queues and `queues` is empty.
defaultQueue: true

# How many requests may be in flight to the API server.
writePool: 32

# How long after a change the books are checked against the pods.
auditInterval: 1m

monitoring:
  # These two need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alerts: false
  # A ConfigMap, labelled for Grafana's sidecar.
  dashboard: false
  # For all three, such as the label that your Prometheus selects by.
  labels: {}

# error, warn, info, debug or trace.
logLevel: info

# Enough for 100,000 pods on 5,000 nodes.
resources:
  requests:
    cpu: 100m
    memory: 256Mi

# Further flags for the command, and further entries for the container's `env`.
extraArgs: []
extraEnv: []

serviceAccount:
  # false: you make it, and the chart gives it its rights.
  create: true
  # Empty: the release's name.
  name: ""
  annotations: {}

# Fields to set over the defaults, which pass the restricted Pod Security level as the user 65532.
# "" removes one, as OpenShift needs for runAsUser and runAsGroup.
podSecurityContext: {}
securityContext: {}

# Empty: the chart makes a class above those of all workloads, which preempts nothing.
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}
