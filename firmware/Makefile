# make                        compile the sketch (Debian: gcc-avr avr-libc arduino-core-avr)
# make flash PORT=/dev/...    write it to an Uno (avrdude)
# make emulator               the library through which the tests run it (libsimavr-dev libelf-dev)

BUILD ?= ../build/firmware
ARDUINO ?= /usr/share/arduino/hardware/arduino/avr
PORT ?= /dev/ttyACM0

CORE := $(ARDUINO)/cores/arduino
CORE_FILES := main.cpp HardwareSerial.cpp HardwareSerial0.cpp Print.cpp WMath.cpp abi.cpp \
	hooks.c wiring.c wiring_analog.c wiring_digital.c
AVR := -mmcu=atmega328p -Os -ffunction-sections -fdata-sections -DF_CPU=16000000UL \
	-DDECIMAL_DIG=17 -I$(CORE) -I$(ARDUINO)/variants/standard
AVR_CXX := avr-g++ $(AVR) -std=gnu++11 -fno-exceptions -fno-threadsafe-statics

.PHONY: sketch flash emulator
sketch: $(BUILD)/beluga.hex
emulator: $(BUILD)/uno.so

flash: $(BUILD)/beluga.hex
	avrdude -p atmega328p -c arduino -b 115200 -P '$(PORT)' -U flash:w:$<:i

$(BUILD)/beluga.hex: $(BUILD)/beluga.elf
	avr-objcopy -O ihex -R .eeprom $< $@

$(BUILD)/beluga.elf: $(BUILD)/beluga.o $(CORE_FILES:%=$(BUILD)/%.o)
	avr-gcc $(AVR) -Wl,--gc-sections $^ -lm -o $@

$(BUILD)/beluga.o: beluga/beluga.ino | $(BUILD)
	$(AVR_CXX) -Wall -Wextra -Werror -x c++ -c $< -o $@

$(BUILD)/%.cpp.o: $(CORE)/%.cpp | $(BUILD)
	$(AVR_CXX) -c $< -o $@

$(BUILD)/%.c.o: $(CORE)/%.c | $(BUILD)
	avr-gcc $(AVR) -c $< -o $@

$(BUILD)/uno.so: emulator/uno.c | $(BUILD)
	$(CC) -O2 -Wall -Wextra -Werror -shared -fPIC $< -lsimavr -lelf -o $@

$(BUILD):
	mkdir -p $@
