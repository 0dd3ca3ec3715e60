//! The frameworks' real operators, and Karpenter, against the sandbox. `make frameworks` runs these.

mod karpenter;
mod operators;
mod spark_submit;

use std::path::Path;

fn kubeconfig() -> &'static Path {
    &crate::KUBECONFIGS.get().unwrap()[0]
}
