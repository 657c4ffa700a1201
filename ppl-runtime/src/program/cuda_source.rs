//! A model's kernels as CUDA C.

#[derive(Clone, Copy, Debug)]
pub struct CudaKernels {
    pub density: CudaSource,
    pub forward: CudaSource,
}

#[derive(Clone, Copy, Debug)]
pub enum CudaSource {
    Code(CudaCode),
    /// The kernel calls the Rust function of this name.
    CallsRust(&'static str),
    /// The compiler was built without its `cuda` feature.
    Absent,
}

/// The body of `model(Frame &frame)`, and how many scratch slots it uses.
#[derive(Clone, Copy, Debug)]
pub struct CudaCode {
    pub(crate) body: &'static str,
    pub(crate) slots: usize,
}

impl CudaCode {
    /// # Safety
    ///
    /// Both must be what the compiler printed, which reaches memory only through the device library's
    /// checked operations. Other text would run unchecked, as any C does.
    #[allow(unsafe_code, reason = "safe code must not be able to run C of its own")]
    pub const unsafe fn new(body: &'static str, slots: usize) -> Self {
        Self { body, slots }
    }
}
