if (the warp is number 0) {
  // fill the table
}
__syncthreads() (wait for all warps)
if (the warp is number 1) {
  // read the table
}
