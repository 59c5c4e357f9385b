# Error and interval coverage against the exact value, on the grid that config.yaml describes.
# To add ICU-Sepsis, save its file as configs/sepsis.yaml says and pass
#   --config 'calibration={envs: [frozenlake, taxi, sepsis]}'
run: [calibration]
