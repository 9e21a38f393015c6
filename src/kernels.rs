//! The compiled kernels for arrays, and their generated signatures.

pub mod cast {
    hip::include_kernels!("cast");
}

pub mod reduce {
    hip::include_kernels!("reduce");
}

pub mod scan {
    hip::include_kernels!("scan");
}

pub mod softmax {
    hip::include_kernels!("softmax");
}
