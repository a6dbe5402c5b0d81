package vec

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Base returns a register with the address of the named slice parameter's first element.
func Base(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }

// Len returns a register with the length of the named slice parameter.
func Len(param string) reg.Register { return build.Load(build.Param(param).Len(), build.GP64()) }

// Int returns a register with the named integer or pointer parameter.
func Int(param string) reg.Register { return build.Load(build.Param(param), build.GP64()) }

// Address returns the place of the named scalar parameter on the stack.
func Address(param string) operand.Mem {
	basic, err := build.Param(param).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// Stride returns a register with the named count of float64, in bytes.
func Stride(param string) reg.Register {
	r := Int(param)
	build.SHLQ(operand.U8(3), r)
	return r
}

// Return makes the lowest lane of x the function's result. It avoids the SSE
// move of build.Store, which stalls while the upper lanes are in use.
func Return(x reg.Register) {
	basic, err := build.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	build.VMOVSD(x, basic.Addr)
}
