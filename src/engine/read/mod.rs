//! Turns Kubernetes objects into the compact values that the engine keeps.

mod amounts;
mod budget;
mod meta;
mod node;
mod object;
mod pod;
mod settings;
mod shape;
mod verdict;

pub use amounts::{bounded, quantity, resource_list};
pub use budget::Budget;
pub use meta::{Labels, Meta, millis, time};
pub use object::{Body, Object, Stored};
pub use pod::{PodView, Sizing};
pub use settings::{Settings, locality, queue_spec};
pub use shape::Shape;
