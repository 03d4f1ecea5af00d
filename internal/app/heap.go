package app

import (
	"os"
	"runtime/debug"
)

const (
	heapGrowthPercent = 50
	heapBallast       = 32 << 20
)

// tuneHeap keeps memory low with a million entries in the embedded queue, where Go's default
// would let the heap double between collections. A small heap would then be collected many
// times a second under load, which the ballast prevents. It is never written, so it takes
// no memory itself. The caller keeps it alive.
func tuneHeap() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(heapGrowthPercent)
	return make([]byte, heapBallast)
}
