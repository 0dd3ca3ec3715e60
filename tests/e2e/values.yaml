# The first install makes these together with their CRD.
queues:
  root.default: {capacity: {weight: 0}}
  root.charted: {capacity: {weight: 0}}
