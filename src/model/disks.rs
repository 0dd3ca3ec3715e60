//! The disks of Kubernetes' old built-in plug-ins, which a pod or a volume names directly. CSI drivers attach most of them now.

use serde::Deserialize;

use crate::scheduler::{DiskLock, Name, OwnVolume};

const AWS: &str = "ebs.csi.aws.com";
const AZURE: &str = "disk.csi.azure.com";
const CINDER: &str = "cinder.csi.openstack.org";
const GCE: &str = "pd.csi.storage.gke.io";
const PORTWORX: &str = "pxd.portworx.com";

/// The fields of a pod's volume, or of a PersistentVolume's spec, that name such a disk.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct DiskSources {
    aws_elastic_block_store: Option<Box<Disk>>,
    azure_disk: Option<Box<Disk>>,
    cinder: Option<Box<Disk>>,
    gce_persistent_disk: Option<Box<Disk>>,
    portworx_volume: Option<Box<Disk>>,
    iscsi: Option<Box<Disk>>,
    rbd: Option<Box<Disk>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Disk {
    #[serde(alias = "volumeID", alias = "diskURI", alias = "pdName", alias = "iqn", alias = "image")]
    id: String,
    read_only: bool,
    monitors: Vec<String>,
    pool: Option<String>,
}

/// The CSI driver that stands in for a provisioner.
pub fn driver_for(provisioner: &str) -> &str {
    match provisioner {
        "kubernetes.io/aws-ebs" => AWS,
        "kubernetes.io/azure-disk" => AZURE,
        "kubernetes.io/cinder" => CINDER,
        "kubernetes.io/gce-pd" => GCE,
        "kubernetes.io/portworx-volume" => PORTWORX,
        other => other,
    }
}

impl DiskSources {
    pub fn volume(&self) -> Option<OwnVolume> {
        let attached = [
            (AWS, &self.aws_elastic_block_store),
            (AZURE, &self.azure_disk),
            (CINDER, &self.cinder),
            (GCE, &self.gce_persistent_disk),
            (PORTWORX, &self.portworx_volume),
        ];
        let attached = attached.into_iter().find_map(|(driver, disk)| Some((driver, disk.as_ref()?)));
        // An EBS volume may be named with its zone in front.
        let handle = attached
            .map(|(driver, disk)| disk.id.rsplit('/').next().filter(|_| driver == AWS).unwrap_or(&disk.id));
        let volume = OwnVolume {
            driver: attached.map(|(driver, _)| driver.into()),
            handle: handle.map(Name::from),
            lock: self.lock(),
        };
        Some(volume).filter(|volume| *volume != OwnVolume::default())
    }

    fn lock(&self) -> Option<DiskLock> {
        let named = |kind: &str, disk: &Disk, is_read_only: bool| DiskLock {
            names: [format!("{kind} {}", disk.id).into()].into(),
            is_read_only,
        };
        let of_ceph = |disk: &Disk| {
            let pool = disk.pool.as_deref().unwrap_or("rbd");
            let names =
                disk.monitors.iter().map(|monitor| format!("rbd {monitor} {pool} {}", disk.id).into());
            DiskLock { names: names.collect(), is_read_only: disk.read_only }
        };
        (self.aws_elastic_block_store.as_ref().map(|disk| named("ebs", disk, false)))
            .or(self.gce_persistent_disk.as_ref().map(|disk| named("gce", disk, disk.read_only)))
            .or(self.iscsi.as_ref().map(|disk| named("iscsi", disk, disk.read_only)))
            .or(self.rbd.as_deref().map(of_ceph))
    }
}
