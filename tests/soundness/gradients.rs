//! Gradients are finite and right wherever the density is finite and differentiable.
