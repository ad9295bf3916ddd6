// let: h = 2, w = 2
// let: rgb = random((h, w, 3), 0, 256), grey = zeros((h, w))
// launch: greyscale<<<1, 1>>>(rgb, grey, h, w)
kernel void greyscale(
    global const uchar* rgb, global uchar* grey, int h, int w) {
}
