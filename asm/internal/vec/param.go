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
