//! Every field of a pod that could bear on where it runs has been thought about.
//! A newer k8s-openapi fails this until its new fields are classed.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::PodSpec;

/// The names of one type's fields, with blanks between them.
struct Classing {
    of: &'static str,
    honoured: &'static str,
    /// No scheduler needs it. The types inside it are not looked into.
    irrelevant: &'static str,
    /// A pod that sets it waits with the reason `Unsupported`.
    unsupported: &'static str,
}

const fn honoured(of: &'static str, fields: &'static str) -> Classing {
    Classing { of, honoured: fields, irrelevant: "", unsupported: "" }
}

const CLASSINGS: &[Classing] = &[
    Classing {
        of: "PodSpec",
        honoured: "activeDeadlineSeconds affinity containers hostNetwork hostUsers initContainers nodeName nodeSelector \
            overhead priority priorityClassName resourceClaims resources restartPolicy runtimeClassName schedulerName \
            schedulingGates schedulingGroup serviceAccountName terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes",
        // Queues decide who preempts, and not `preemptionPolicy`.
        irrelevant: "automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks ephemeralContainers \
            evictionResponders hostAliases hostIPC hostPID hostname hostnameOverride imagePullSecrets os preemptionPolicy \
            readinessGates securityContext serviceAccount setHostnameAsFQDN shareProcessNamespace subdomain",
        unsupported: "",
    },
    Classing {
        irrelevant: "args command env envFrom image imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy \
            securityContext startupProbe stdin stdinOnce terminationMessagePath terminationMessagePolicy tty \
            volumeDevices workingDir",
        ..honoured("Container", "name ports resources restartPolicy restartPolicyRules volumeMounts")
    },
    Classing { irrelevant: "exitCodes", ..honoured("ContainerRestartRule", "action") },
    Classing { irrelevant: "name", ..honoured("ContainerPort", "containerPort hostIP hostPort protocol") },
    Classing { irrelevant: "claims", ..honoured("ResourceRequirements", "limits requests") },
    Classing {
        irrelevant: "mountPath mountPropagation name readOnly recursiveReadOnly subPath subPathExpr",
        ..honoured("VolumeMount", "bindMountOptions")
    },
    Classing {
        irrelevant: "azureFile cephfs configMap csi downwardAPI emptyDir fc flexVolume flocker gitRepo glusterfs hostPath \
            image nfs photonPersistentDisk projected quobyte scaleIO secret storageos vsphereVolume",
        ..honoured(
            "Volume",
            "awsElasticBlockStore azureDisk cinder ephemeral gcePersistentDisk iscsi name persistentVolumeClaim \
            portworxVolume rbd",
        )
    },
    Classing { irrelevant: "readOnly", ..honoured("PersistentVolumeClaimVolumeSource", "claimName") },
    honoured("EphemeralVolumeSource", "volumeClaimTemplate"),
    Classing { irrelevant: "metadata", ..honoured("PersistentVolumeClaimTemplate", "spec") },
    Classing {
        irrelevant: "dataSource dataSourceRef",
        ..honoured(
            "PersistentVolumeClaimSpec",
            "accessModes resources selector storageClassName volumeAttributesClassName volumeMode volumeName",
        )
    },
    Classing { irrelevant: "limits", ..honoured("VolumeResourceRequirements", "requests") },
    honoured("PodResourceClaim", "name resourceClaimName resourceClaimTemplateName"),
    honoured("PodSchedulingGate", "name"),
    honoured("PodSchedulingGroup", "podGroupName"),
    Classing { irrelevant: "tolerationSeconds", ..honoured("Toleration", "effect key operator value") },
    honoured(
        "TopologySpreadConstraint",
        "labelSelector matchLabelKeys maxSkew minDomains nodeAffinityPolicy nodeTaintsPolicy topologyKey whenUnsatisfiable",
    ),
    honoured("Affinity", "nodeAffinity podAffinity podAntiAffinity"),
    honoured("NodeAffinity", TERMS),
    honoured("PodAffinity", TERMS),
    honoured("PodAntiAffinity", TERMS),
    honoured("NodeSelector", "nodeSelectorTerms"),
    honoured("PreferredSchedulingTerm", "preference weight"),
    honoured("NodeSelectorTerm", "matchExpressions matchFields"),
    honoured("NodeSelectorRequirement", "key operator values"),
    honoured("WeightedPodAffinityTerm", "podAffinityTerm weight"),
    honoured(
        "PodAffinityTerm",
        "labelSelector matchLabelKeys mismatchLabelKeys namespaceSelector namespaces topologyKey",
    ),
    honoured("LabelSelector", "matchExpressions matchLabels"),
    honoured("LabelSelectorRequirement", "key operator values"),
];

const TERMS: &str =
    "preferredDuringSchedulingIgnoredDuringExecution requiredDuringSchedulingIgnoredDuringExecution";

/// The in-tree disks, which Kubernetes has deprecated, so that they gain no fields.
const FROZEN: [&str; 7] =
    ["awsElasticBlockStore", "azureDisk", "cinder", "gcePersistentDisk", "iscsi", "portworxVolume", "rbd"];

#[test]
fn each_field_of_a_pod_is_honoured_irrelevant_or_unsupported() {
    let root = schemars::schema_for!(PodSpec).to_value();
    let (mut pending, mut reached) = (vec![("PodSpec", &root)], BTreeSet::new());
    while let Some((name, schema)) = pending.pop() {
        let Some(fields) = schema["properties"].as_object() else { continue };
        let classing = CLASSINGS
            .iter()
            .find(|each| each.of == name)
            .unwrap_or_else(|| panic!("class the fields of {name}"));
        reached.insert(name);
        let classes = [classing.honoured, classing.irrelevant, classing.unsupported];
        let classed: BTreeSet<&str> = classes.iter().flat_map(|names| names.split_whitespace()).collect();
        let actual: BTreeSet<&str> = fields.keys().map(String::as_str).collect();
        assert_eq!(
            Vec::from_iter(actual.symmetric_difference(&classed)),
            [&""; 0],
            "class these fields of {name}"
        );
        for field in classing.honoured.split_whitespace().filter(|field| !FROZEN.contains(field)) {
            let own = fields[field].get("items").unwrap_or(&fields[field]);
            if let Some(path) = own.get("allOf").map_or(own, |all| &all[0])["$ref"].as_str() {
                pending.push((path.rsplit('.').next().unwrap(), root.pointer(&path[1..]).unwrap()));
            }
        }
    }
    assert_eq!(reached.len(), CLASSINGS.len());
}
