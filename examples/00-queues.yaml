# Two teams share the general nodes 3:1 and the nodes labelled bobbin.dev/partition=fast 1:1.
# Either may borrow what the other leaves idle.
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata:
  name: root.analytics
spec:
  capacity: {percent: 75}
  partitions:
    - name: fast
      capacity: {percent: 50}
---
apiVersion: bobbin.dev/v1alpha1
kind: Queue
metadata:
  name: root.research
spec:
  capacity: {percent: 25}
  partitions:
    - name: fast
      capacity: {percent: 50}
  defaultPartition: fast
