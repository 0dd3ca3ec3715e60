pub mod api;
pub mod lifecycle;
pub mod scheduler;
