// An Uno in simavr, as a library: the caller advances time, and owns the serial line and the ADC.

#include <stdlib.h>

#include <simavr/avr_adc.h>
#include <simavr/avr_eeprom.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <simavr/sim_elf.h>

enum { HERTZ = 16000000, SUPPLY_MV = 5000, CYCLES_PER_BYTE = HERTZ * 10 / 57600, OUTPUT = 4096 };

typedef struct {
  avr_t *avr;
  avr_cycle_count_t line_free_at;
  int sent;
  uint8_t output[OUTPUT];
} Uno;

static void on_byte(avr_irq_t *irq, uint32_t value, void *context) {
  (void)irq;
  Uno *uno = context;
  if (uno->sent < OUTPUT) uno->output[uno->sent++] = value;
}

static avr_irq_t *uart(Uno *uno, int line) {
  return avr_io_getirq(uno->avr, AVR_IOCTL_UART_GETIRQ('0'), line);
}

// Reset the chip. Its EEPROM keeps its contents.
void uno_reset(Uno *uno) {
  uint32_t flags = 0;  // Neither echo the UART to the console nor sleep while it is polled.
  avr_reset(uno->avr);
  avr_ioctl(uno->avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
}

Uno *uno_open(const char *elf) {
  elf_firmware_t firmware = {0};
  if (elf_read_firmware(elf, &firmware) != 0) return NULL;
  Uno *uno = calloc(1, sizeof *uno);
  avr_t *avr = uno->avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = HERTZ;
  avr->vcc = avr->avcc = avr->aref = SUPPLY_MV;
  avr_irq_register_notify(uart(uno, UART_IRQ_OUTPUT), on_byte, uno);
  uno_reset(uno);
  return uno;
}

// Run for a while, feeding `input` at the line's speed. Returns the bytes fed, or -1 on a crash.
int uno_run(Uno *uno, int microseconds, const uint8_t *input, int length) {
  avr_t *avr = uno->avr;
  avr_cycle_count_t end = avr->cycle + (avr_cycle_count_t)microseconds * (HERTZ / 1000000);
  int fed = 0;
  while (avr->cycle < end) {
    if (fed < length && avr->cycle >= uno->line_free_at) {
      avr_raise_irq(uart(uno, UART_IRQ_INPUT), input[fed++]);
      uno->line_free_at = avr->cycle + CYCLES_PER_BYTE;
    }
    int state = avr_run(avr);
    if (state == cpu_Done || state == cpu_Crashed) return -1;
  }
  return fed;
}

// Point `output` at what the chip has sent since the last call, and return its length.
int uno_take_output(Uno *uno, const uint8_t **output) {
  int sent = uno->sent;
  *output = uno->output;
  uno->sent = 0;
  return sent;
}

// Put the voltage on A5 that reads as `counts`.
void uno_set_pressure(Uno *uno, int counts) {
  avr_irq_t *pin = avr_io_getirq(uno->avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC5);
  avr_raise_irq(pin, (counts * SUPPLY_MV + 1022) / 1023);
}

void uno_write_eeprom(Uno *uno, int address, int value) {
  uint8_t byte = value;
  avr_eeprom_desc_t cell = {.ee = &byte, .offset = address, .size = 1};
  avr_ioctl(uno->avr, AVR_IOCTL_EEPROM_SET, &cell);
}

int uno_register(Uno *uno, int address) { return uno->avr->data[address]; }
