package position

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

// Property tests try the same cases each time, unless the command line names another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
