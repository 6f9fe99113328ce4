package document

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
)

const pngMark = "\x89PNG\r\n\x1a\n"

// withoutDamagedExtras drops a PNG's optional chunks that fail their checksum,
// as viewers do. Go's decoder would refuse the whole image.
func withoutDamagedExtras(data string) string {
	const frame, optional = 12, 0x20 // a length, a type and a checksum; a bit of the type
	rest, ok := strings.CutPrefix(data, pngMark)
	if !ok {
		return data
	}
	kept := []byte(pngMark)
	for len(rest) >= frame {
		size := frame + int64(binary.BigEndian.Uint32([]byte(rest[:4])))
		if size > int64(len(rest)) {
			break
		}
		start := len(kept)
		kept, rest = append(kept, rest[:size]...), rest[size:]
		if chunk := kept[start:]; chunk[4]&optional != 0 && crc32.ChecksumIEEE(chunk[4:size-4]) != binary.BigEndian.Uint32(chunk[size-4:]) {
			kept = kept[:start]
		}
	}
	return string(kept) + rest
}
