package tools

import (
	"fmt"

	"patchpal-lsp/tools/document"
)

// imageResult shows an image to the model, as far as the options allow.
func imageResult(options Options, name, data string) (Result, error) {
	if result, answered, err := screenImage(options, name, int64(len(data))); answered {
		return result, err
	}
	picture, err := document.NewPicture(data)
	if err != nil {
		return Result{}, fmt.Errorf("%s %w", name, err)
	}
	return Result{Text: name + ": " + picture.Summary, Images: []Image{{MediaType: picture.MediaType, Data: picture.Data}}}, nil
}

// screenImage gives the answer for an image that is blocked or too large, without reading it.
func screenImage(options Options, name string, size int64) (result Result, answered bool, err error) {
	switch limit := options.MaxImageSize; {
	case options.BlockImages:
		return Result{Text: fmt.Sprintf("[%s: an image of %d bytes, not shown because the settings block images]", name, size)}, true, nil
	case limit > 0 && size > limit:
		return Result{}, true, fmt.Errorf("%s is an image of %d bytes, over the limit of %d (PATCHPAL_MAX_IMAGE_SIZE); scale it down first", name, size, limit)
	}
	return Result{}, false, nil
}
