template <typename Number, typename Pair>
__global__ void spread(const Pair* ends, Number* gaps, int count) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) gaps[at] = ends[at].y - ends[at].x;
}
template <typename Number, typename Pair>
void start(const Pair* ends, Number* gaps) { spread<Number, Pair><<<2, 64>>>(ends, gaps, 128); }
void both(const float2* ends, float* gaps) { start<float, float2>(ends, gaps); }
