package document

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"strings"

	_ "golang.org/x/image/bmp" // registers the format
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // registers the format
)

const (
	maxPixels = 64_000_000 // that are decoded
	// Every model service takes a PNG or JPEG within these. Base64 adds a third to the size.
	maxSide      = 2000
	maxImageSize = 3_750_000
)

// A Picture is an image that every model service takes.
type Picture struct {
	MediaType string
	Data      []byte
	// Summary is the original's format and size, and what became of it.
	Summary string
}

func isImage(head string) bool {
	for _, mark := range []string{pngMark, "\xff\xd8\xff", "GIF87a", "GIF89a"} {
		if strings.HasPrefix(head, mark) {
			return true
		}
	}
	return len(head) >= 12 && (head[:2] == "BM" && head[6:10] == "\x00\x00\x00\x00" || head[:4] == "RIFF" && head[8:12] == "WEBP")
}

// NewPicture scales and converts a PNG, JPEG, GIF, BMP or WebP image as far as it must.
func NewPicture(data string) (Picture, error) {
	data = withoutDamagedExtras(data)
	size, format, err := image.DecodeConfig(strings.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return Picture{}, errors.New("is damaged, or not a PNG, JPEG, GIF, BMP or WebP image; convert it to one")
	}
	if err == nil && (size.Width <= 0 || size.Height <= 0 || size.Width > maxPixels/size.Height) {
		return Picture{}, fmt.Errorf("has the dimensions %d×%d, and the limit is %d megapixels; scale it down first", size.Width, size.Height, maxPixels/1_000_000)
	}
	// Even one that is sent as it is gets decoded: a service that rejects it would fail every later request.
	var original image.Image
	if err == nil {
		original, _, err = image.Decode(strings.NewReader(data))
	}
	if err == nil && original.Bounds().Empty() {
		err = errors.New("it has no pixels")
	}
	if err != nil {
		return Picture{}, fmt.Errorf("is a damaged image, or a variant that cannot be read, such as an animated WebP (%w); convert it to PNG", err)
	}

	summary := fmt.Sprintf("%s image, %d×%d", strings.ToUpper(format), size.Width, size.Height)
	longest, turn := max(size.Width, size.Height), upright
	if format == "jpeg" {
		turn = orientationOf(data)
	}
	if (format == "png" || format == "jpeg") && longest <= maxSide && len(data) <= maxImageSize && turn == upright {
		return Picture{"image/" + format, []byte(data), summary}, nil
	}
	for side := min(longest, maxSide); ; side = side * 3 / 4 {
		shown := redraw(original, side, turn)
		picture, err := encode(shown, format != "jpeg")
		if err != nil || len(picture.Data) <= maxImageSize {
			if picture.Summary = summary; shown.Rect.Dx() != size.Width || shown.Rect.Dy() != size.Height {
				picture.Summary += fmt.Sprintf(", shown at %d×%d", shown.Rect.Dx(), shown.Rect.Dy())
			}
			return picture, err
		}
	}
}

// redraw turns an image upright and fits it into a square.
func redraw(original image.Image, side int, turn orientation) *image.RGBA {
	from := original.Bounds()
	scale := min(1, float64(side)/float64(max(from.Dx(), from.Dy())))
	w, h := max(1, int(float64(from.Dx())*scale+0.5)), max(1, int(float64(from.Dy())*scale+0.5))
	scaled := image.NewRGBA(image.Rect(0, 0, w, h))
	if scale == 1 {
		draw.Draw(scaled, scaled.Rect, original, from.Min, draw.Src)
	} else {
		// Not Scale, whose buffer takes hundreds of megabytes for a photograph.
		x, y := float64(w)/float64(from.Dx()), float64(h)/float64(from.Dy())
		draw.BiLinear.Transform(scaled, f64.Aff3{x, 0, -x * float64(from.Min.X), 0, y, -y * float64(from.Min.Y)}, original, from, draw.Src, nil)
	}
	return turn.undo(scaled)
}

// encode prefers PNG for what was not a photograph, as it keeps text sharp.
func encode(shown *image.RGBA, sharp bool) (Picture, error) {
	var data bytes.Buffer
	if sharp {
		if err := png.Encode(&data, shown); err != nil || data.Len() <= maxImageSize {
			return Picture{MediaType: "image/png", Data: data.Bytes()}, err
		}
		data.Reset()
	}
	opaque := image.NewRGBA(shown.Rect)
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, shown, image.Point{}, draw.Over)
	err := jpeg.Encode(&data, opaque, &jpeg.Options{Quality: 85})
	return Picture{MediaType: "image/jpeg", Data: data.Bytes()}, err
}
