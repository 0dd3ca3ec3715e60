apiVersion: v2
name: bobbin
description: Hadoop YARN's capacity scheduler as a Kubernetes operator
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.33.0-0"
keywords: [batch, scheduler, queue, yarn]
