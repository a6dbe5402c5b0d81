package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"io"
	"sync"

	"tsmpi/internal/npz"
)

// digest is the SHA-256 of arrays in the order of their names, with those names and their lengths, which a zip
// archive's own checksums do not cover. It takes as long as reading or writing them does, so it runs beside that.
type digest struct {
	writes chan func(io.Writer)
	// numbers ends the digest, and returns it a byte to a number.
	numbers func() []float64
}

func newDigest() digest {
	writes, sum := make(chan func(io.Writer), 4), make(chan []byte)
	go func() {
		hash := sha256.New()
		for write := range writes {
			write(hash)
		}
		sum <- hash.Sum(nil)
	}()
	return digest{writes, sync.OnceValue(func() []float64 {
		close(writes)
		return convert[float64](<-sum)
	})}
}

func (d digest) begin(name string, length int) {
	d.writes <- func(hash io.Writer) { fmt.Fprintf(hash, "%s %d\n", name, length) }
}

// add takes values, which must not change afterwards.
func (d digest) add(values []float64) {
	d.writes <- func(hash io.Writer) { _ = npz.WriteFloats(hash, values) } // A hash takes every write.
}
