//! The frameworks' real operators, and Karpenter, against the sandbox. `make frameworks` runs these.

mod karpenter;
mod operators;

use std::path::Path;

fn kubeconfig() -> &'static Path {
    &crate::KUBECONFIGS.get().unwrap()[0]
}
