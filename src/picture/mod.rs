//! Buffers as pictures: matrices and images, and who wrote each cell.
