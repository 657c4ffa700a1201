//! A model's kernels as CUDA C.

#[derive(Clone, Copy, Debug)]
pub struct CudaKernels {
    pub density: CudaSource,
    pub forward: CudaSource,
}

#[derive(Clone, Copy, Debug)]
pub enum CudaSource {
    /// The body of `model(Frame &frame)`, and how many scratch slots it uses.
    ///
    /// Both are trusted to be what the compiler printed, which reaches memory only through the
    /// device library's checked operations. Other text runs unchecked, as any C would.
    Code { body: &'static str, slots: usize },
    /// The kernel calls the Rust function of this name.
    CallsRust(&'static str),
    /// The compiler was built without its `cuda` feature.
    Absent,
}
