//! What can go wrong between an operator and the API server.

/// Chances, each in a thousand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Faults {
    /// For each request: the operator is killed as it is sent.
    pub crash: u32,
    /// For each request: the operator freezes as it is sent, another takes over, and it arrives long after.
    pub freeze: u32,
    /// For each request: another operator takes over, and for a while both lead.
    pub overlap: u32,
    /// For each request: the operator's clock jumps, to within five minutes of the API server's.
    pub clock_jump: u32,
    /// For each request: it takes effect, and its reply is lost.
    pub lost_reply: u32,
    /// For each request: it never arrives.
    pub lost_request: u32,
    /// For each request: it times out, and takes effect afterwards.
    pub late_request: u32,
    /// For each request: someone else has just changed its object.
    pub conflict: u32,
    /// For each request: it is answered with a 429.
    pub throttling: u32,
    /// For each request: the store fails it. A bind is then answered with a 409, and any other with a 500.
    pub storage_error: u32,
    /// For each change: its watch stalls, for up to 20 seconds.
    pub stale_watch: u32,
    /// For each change: its watch breaks, and what follows is seen only in a new list.
    pub broken_watch: u32,
    /// Whether the engine has so few steps for each poll that it keeps putting work off.
    pub short_slices: bool,
}
