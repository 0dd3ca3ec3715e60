//! A runtime for work that must not wait for the engine.

use tokio::runtime::{Builder, Handle, Runtime};

/// A runtime with one thread of its own. Dropping it ends its tasks.
pub struct DedicatedRuntime(Option<Runtime>);

impl DedicatedRuntime {
    pub fn start(thread_name: &str) -> std::io::Result<Self> {
        let mut builder = Builder::new_multi_thread();
        Ok(Self(Some(builder.worker_threads(1).thread_name(thread_name).enable_all().build()?)))
    }

    pub fn handle(&self) -> &Handle {
        self.0.as_ref().expect("the runtime is taken only on drop").handle()
    }
}

impl Drop for DedicatedRuntime {
    fn drop(&mut self) {
        // A plain drop blocks, which tokio forbids inside another runtime.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
