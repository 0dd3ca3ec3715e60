//! The four components that hold what the watches have shown. The components above them read all four.

use super::cluster::Cluster;
use super::groups::Groups;
use super::pods::Pods;
use super::workloads::Workloads;

#[derive(Debug)]
pub struct Cache {
    pub cluster: Cluster,
    pub workloads: Workloads,
    pub pods: Pods,
    pub groups: Groups,
}
