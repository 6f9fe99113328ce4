package mountplan

import "time"

// changeTime is never called, since Windows has no sandbox.
func changeTime(string) time.Time { return time.Now() }
