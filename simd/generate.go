package simd

//go:generate go run -C ../asm ./vector
//go:generate go run -C ../asm ./peak
//go:generate go run -C ../asm ./gemm
//go:generate go run -C ../asm ./factor
//go:generate go run -C ../asm ./fft
