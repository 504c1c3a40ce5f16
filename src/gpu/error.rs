use std::time::Duration;

const DRIVER_ADVICE: &str = if cfg!(any(windows, target_vendor = "apple")) {
    "Update the graphics driver."
} else {
    "Install the Vulkan loader and a driver: on Debian and Ubuntu, libvulkan1 and either \
     mesa-vulkan-drivers, which also works without a GPU, or NVIDIA's driver."
};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("No GPU driver was found. {DRIVER_ADVICE} Or set backend=cpu.")]
    NoDriver,

    #[error("No adapter has \"{wanted}\" in its name. The adapters are: {}.", found.join("; "))]
    NoSuchAdapter { wanted: String, found: Vec<String> },

    #[error("The adapter \"{adapter}\" could not be opened: {cause}")]
    Open { adapter: String, cause: String },

    #[error(transparent)]
    TooLarge(#[from] frame::TooLarge),

    #[error("The GPU is out of memory.")]
    OutOfMemory,

    #[error("The GPU was lost: {0}")]
    Lost(String),

    #[error("The GPU did not answer within {} seconds.", .0.as_secs())]
    Timeout(Duration),

    #[error("A GPU operation failed: {0}")]
    Refused(String),
}

impl Error {
    pub(super) fn from_loss(reason: wgpu::DeviceLostReason, message: String) -> Self {
        // Where wgpu cannot recover from exhausted memory, it reports the device as lost.
        if message == wgpu::hal::DeviceError::OutOfMemory.to_string() {
            return Self::OutOfMemory;
        }
        Self::Lost(match reason {
            wgpu::DeviceLostReason::Destroyed => "its device was destroyed".into(),
            wgpu::DeviceLostReason::Unknown => message,
        })
    }
}

impl From<wgpu::Error> for Error {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::OutOfMemory,
            other => Self::Refused(other.to_string()),
        }
    }
}

impl From<wgpu::MapRangeError> for Error {
    fn from(error: wgpu::MapRangeError) -> Self {
        Self::Refused(error.to_string())
    }
}
