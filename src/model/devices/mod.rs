//! Device claims: what drivers publish, what claims ask for, and which devices could answer them.
//!
//! The [`Catalogue`] has the objects. A [`DeviceStock`] is its slices and classes as the scheduler needs them, and a [`Matcher`]
//! runs a pod's selectors against that.

mod catalogue;
mod claims;
mod extended;
mod functions;
mod matcher;
mod matching;
mod pools;
mod requests;
mod selector;
mod slices;
mod status;
mod stock;

pub use self::catalogue::Catalogue;
pub use self::claims::{
    CLAIM_FINALIZER, ClaimObject, ClaimSpec, DeviceClaim, PodClaim, Readiness, claim_template,
};
pub use self::extended::{ContainerDevices, ExtendedClaim};
pub use self::matcher::{ClaimingPod, MatchFollowUp, Matcher};
pub use self::matching::MatchBudget;
pub use self::slices::{DeviceClass, DeviceSlice, TaintRule};
pub use self::stock::{DeviceStock, Stocktaker};
