def sector_count(first, stride, itemsize):
    addresses = [(first + lane * stride) * itemsize for lane in range(32)]
    return len({address // 32 for address in addresses})
