# The first install makes this queue together with its CRD.
queues:
  root.charted: {capacity: {weight: 0}}
