// The Beluga's board: an Arduino Uno that drives two motors and the tail servo and reports height,
// over rosserial revision 1. It needs no library beyond the Arduino core. See docs/board.md.

#include <Arduino.h>
#include <avr/eeprom.h>
#include <avr/wdt.h>

const uint8_t PIN_PRESSURE = A5;
const uint8_t PIN_SERVO = 9;  // OC1A
const uint8_t PIN_HELD_HIGH = 2;
const uint8_t PIN_THRUST = 3, PIN_THRUST_DIRECTION = 12;       // high is forward
const uint8_t PIN_VERTICAL = 11, PIN_VERTICAL_DIRECTION = 13;  // low is up

const uint32_t BAUD = 57600;
const uint16_t MOTOR_TIMEOUT_MS = 250;
const uint16_t FRAME_TIMEOUT_MS = 20;
const uint16_t SYNC_PERIOD_MS = 2500, SYNC_TIMEOUT_MS = 11000;
const uint8_t READINGS = 10;  // to a height, one each millisecond

const int16_t MOTOR_LIMIT = 255;
const float TAIL_LIMIT = 1.571;                          // rad, just over a right angle
const float SERVO_MIN_US = 544, SERVO_MAX_US = 2400;     // as Arduino's Servo library has them
const float AIR_HEIGHT = 2.3876, FLOOR_HEIGHT = 0.381;   // m
const int16_t TYPICAL_AIR = 140, TYPICAL_FLOOR = 613;    // ADC counts
const int16_t MIN_SPAN = 200, MIN_COUNT = 5, MAX_COUNT = 1018;

enum : uint8_t {
  ID_PUBLISHER = 0, ID_SUBSCRIBER = 1, ID_SERVICE_REPLY = 2, ID_SERVICE_CALL = 3,
  ID_LOG = 7, ID_TIME = 10, ID_STOP = 11,
  ID_AIR_CALL = 100, ID_FLOOR_CALL = 101, ID_COMMAND = 102,
  ID_HEIGHT = 125, ID_AIR_REPLY = 126, ID_FLOOR_REPLY = 127,
};
enum : uint8_t { LOG_WARNING = 2, LOG_ERROR = 3 };

const uint8_t HEAD = 7;          // FF FE, length, its checksum, id
const uint8_t MAX_PAYLOAD = 64;

// The AVR is little-endian and pads nothing, so these are their own wire and EEPROM formats.
struct Header { uint32_t sequence, seconds, nanoseconds, frameNameLength; };
struct Inputs { int16_t vertical, thrust; float tail; };
struct Calibration { int16_t air, floor; uint16_t seal; };

// Two slots are written one after the other, so a power cut can tear only one of them. They lie
// clear of bytes 1 to 4, where the lab's firmware keeps its own calibration.
Calibration *const SLOTS = reinterpret_cast<Calibration *>(16);

Calibration calibration = {TYPICAL_AIR, TYPICAL_FLOOR, 0};
bool calibrated = false, connected = false, running = false;
uint32_t commandedAt, syncAskedAt, syncedAt, frameByteAt, sampledAt;
uint8_t frame[HEAD + MAX_PAYLOAD + 1], frameFill, sentSum;
uint8_t readingCount;
uint16_t readingSum;
float pressure;  // ADC counts, the mean of the last full set of readings

// Motors

void drive(int16_t thrust, int16_t vertical) {
  digitalWrite(PIN_THRUST_DIRECTION, thrust > 0 ? HIGH : LOW);
  analogWrite(PIN_THRUST, abs(thrust));
  digitalWrite(PIN_VERTICAL_DIRECTION, vertical > 0 ? LOW : HIGH);
  analogWrite(PIN_VERTICAL, abs(vertical));
  running = thrust != 0 || vertical != 0;
}

void steer(float tail) {
  float pulse = SERVO_MIN_US + (SERVO_MAX_US - SERVO_MIN_US) * (tail / PI + 0.5);
  OCR1A = lround(2 * constrain(pulse, SERVO_MIN_US, SERVO_MAX_US)) - 1;
}

void watchMotors() {
  if (running && millis() - commandedAt >= MOTOR_TIMEOUT_MS) drive(0, 0);
}

// Sending

void put(uint8_t value) {
  while (Serial.availableForWrite() == 0) watchMotors();
  Serial.write(value);
  sentSum += value;
}

void putNumber(uint32_t value, uint8_t size) {
  for (; size > 0; size--, value >>= 8) put(value);
}

void putText(const char *text) {
  putNumber(strlen(text), 4);
  while (*text) put(*text++);
}

void putChecksum() {
  put(~sentSum);
  sentSum = 0;
}

void beginFrame(uint8_t id, uint16_t length) {
  putNumber(0xFEFF, 2);
  sentSum = 0;
  putNumber(length, 2);
  putChecksum();
  putNumber(id, 2);
}

void send(uint8_t id, const void *payload, uint8_t length) {
  beginFrame(id, length);
  for (uint8_t i = 0; i < length; i++) put(static_cast<const uint8_t *>(payload)[i]);
  putChecksum();
}

void sendLog(uint8_t level, const char *text) {
  beginFrame(ID_LOG, 5 + strlen(text));
  put(level);
  putText(text);
  putChecksum();
}

void sendEndpoint(uint8_t kind, uint8_t id, const char *name, const char *type, const char *md5) {
  beginFrame(kind, 18 + strlen(name) + strlen(type) + strlen(md5));
  putNumber(id, 2);
  putText(name);
  putText(type);
  putText(md5);
  putNumber(MAX_PAYLOAD, 4);
  putChecksum();
}

void sendService(uint8_t call, uint8_t reply, const char *name) {
  const char *type = "std_srvs/Empty", *md5 = "d41d8cd98f00b204e9800998ecf8427e";
  sendEndpoint(ID_SERVICE_REPLY, reply, name, type, md5);
  sendEndpoint(ID_SERVICE_CALL, call, name, type, md5);
}

void askTime() {
  const uint32_t zero[2] = {0, 0};
  send(ID_TIME, zero, sizeof zero);
  syncAskedAt = millis();
}

void announce() {
  drive(0, 0);  // A host that asks has just started, and knows of no command.
  if (!calibrated) sendLog(LOG_WARNING, "using typical values: calibrate the pressure sensor");
  sendEndpoint(ID_PUBLISHER, ID_HEIGHT, "depth_measurement", "std_msgs/Float32",
               "73fcbf46b49191e672908e50842a83d4");
  sendService(ID_AIR_CALL, ID_AIR_REPLY, "set_air_calibration");
  sendService(ID_FLOOR_CALL, ID_FLOOR_REPLY, "set_bottom_calibration");
  sendEndpoint(ID_SUBSCRIBER, ID_COMMAND, "cmd_inputs", "dcsl_messages/belugaInput",
               "98ee24dec3cd4bf4c1d9f2fb5e13d622");
  askTime();
  connected = true;
  syncedAt = millis();
}

// Pressure

uint16_t sealOf(int16_t air, int16_t floor) {
  return 0xBE1A ^ (uint16_t(air) * 61U + uint16_t(floor));
}

bool isValid(int16_t air, int16_t floor) {
  return air >= MIN_COUNT && floor <= MAX_COUNT && int32_t(floor) - air >= MIN_SPAN;
}

void loadCalibration() {
  for (uint8_t slot = 0; slot < 2 && !calibrated; slot++) {
    Calibration stored;
    eeprom_read_block(&stored, SLOTS + slot, sizeof stored);
    bool whole = stored.seal == sealOf(stored.air, stored.floor);
    calibrated = whole && isValid(stored.air, stored.floor);
    if (calibrated) calibration = stored;
  }
}

void calibrate(int16_t air, int16_t floor, uint8_t reply) {
  if (running) {
    sendLog(LOG_ERROR, "calibration refused: the motors are running");
  } else if (!isValid(air, floor)) {
    sendLog(LOG_ERROR, "calibration refused: air and floor too alike, or the sensor at its limit");
  } else {
    calibration = {air, floor, sealOf(air, floor)};
    calibrated = true;
    for (uint8_t slot = 0; slot < 2; slot++) {
      eeprom_update_block(&calibration, SLOTS + slot, sizeof calibration);
    }
  }
  send(reply, nullptr, 0);
}

void samplePressure() {
  if (micros() - sampledAt < 1000) return;
  sampledAt = micros();
  readingSum += analogRead(PIN_PRESSURE);
  if (++readingCount < READINGS) return;
  pressure = float(readingSum) / READINGS;
  readingSum = readingCount = 0;
  float fraction = (pressure - calibration.air) / (calibration.floor - calibration.air);
  float height = AIR_HEIGHT + (FLOOR_HEIGHT - AIR_HEIGHT) * fraction;
  if (connected) send(ID_HEIGHT, &height, sizeof height);
}

// Receiving

// One damaged frame in 256 passes its checksum, so a value out of range is not clipped but refused.
void obey(const uint8_t *payload, uint8_t length) {
  Header header;
  Inputs inputs;
  if (length < sizeof header + sizeof inputs) return;
  memcpy(&header, payload, sizeof header);
  memcpy(&inputs, payload + length - sizeof inputs, sizeof inputs);
  if (header.frameNameLength != length - sizeof header - sizeof inputs) return;
  if (inputs.thrust < -MOTOR_LIMIT || inputs.thrust > MOTOR_LIMIT) return;
  if (inputs.vertical < -MOTOR_LIMIT || inputs.vertical > MOTOR_LIMIT) return;
  if (!(fabs(inputs.tail) <= TAIL_LIMIT)) return;
  drive(inputs.thrust, inputs.vertical);
  steer(inputs.tail);
  commandedAt = millis();
}

void disconnect() {
  connected = false;
  drive(0, 0);
}

void handle(uint16_t id, const uint8_t *payload, uint8_t length) {
  if (id == ID_PUBLISHER && length == 0) announce();
  if (!connected) return;
  if (id == ID_COMMAND) obey(payload, length);
  if (id == ID_TIME && length == 8) syncedAt = millis();
  if (length != 0) return;
  if (id == ID_STOP) disconnect();
  if (id == ID_AIR_CALL) calibrate(lround(pressure), calibration.floor, ID_AIR_REPLY);
  if (id == ID_FLOOR_CALL) calibrate(calibration.air, lround(pressure), ID_FLOOR_REPLY);
}

bool sumsTo255(uint8_t from, uint8_t to) {
  uint8_t sum = 0;
  while (from < to) sum += frame[from++];
  return sum == 255;
}

// Whether the bytes so far could be the start of a frame that fits the buffer.
bool couldBeFrame() {
  if (frame[0] != 0xFF || (frameFill > 1 && frame[1] != 0xFE)) return false;
  return frameFill < 5 || (frame[2] <= MAX_PAYLOAD && frame[3] == 0 && sumsTo255(2, 5));
}

void dropBytes(uint8_t count) {
  frameFill -= count;
  memmove(frame, frame + count, frameFill);
}

void receive(uint8_t value) {
  if (millis() - frameByteAt > FRAME_TIMEOUT_MS) frameFill = 0;
  frameByteAt = millis();
  frame[frameFill++] = value;
  while (frameFill > 0) {
    if (!couldBeFrame()) {
      dropBytes(1);
    } else if (frameFill <= HEAD || frameFill <= HEAD + frame[2]) {
      return;
    } else if (sumsTo255(5, HEAD + frame[2] + 1)) {
      handle(word(frame[6], frame[5]), frame + HEAD, frame[2]);
      dropBytes(HEAD + frame[2] + 1);
    } else {
      dropBytes(1);  // A good frame may begin inside one that was cut short.
    }
  }
}

void setup() {
  // If the program ever hangs, the chip resets, which switches the motors off.
  MCUSR = 0;
  wdt_enable(WDTO_250MS);

  drive(0, 0);
  const uint8_t pins[] = {PIN_THRUST_DIRECTION, PIN_VERTICAL_DIRECTION, PIN_SERVO, PIN_HELD_HIGH};
  for (uint8_t pin : pins) pinMode(pin, OUTPUT);
  digitalWrite(PIN_HELD_HIGH, HIGH);

  // Timer 1 makes the servo's pulse: fast PWM, 0.5 us a tick, 20 ms a period.
  TCCR1B = 0;
  TCCR1A = _BV(COM1A1) | _BV(WGM11);
  TCCR1B = _BV(WGM13) | _BV(WGM12);
  ICR1 = 39999;
  steer(0);
  TCCR1B |= _BV(CS11);

  loadCalibration();
  pressure = analogRead(PIN_PRESSURE);
  Serial.begin(BAUD);
}

void loop() {
  wdt_reset();
  watchMotors();
  if (Serial.available() > 0) receive(Serial.read());
  samplePressure();
  if (connected && millis() - syncedAt > SYNC_TIMEOUT_MS) disconnect();
  if (connected && millis() - syncAskedAt > SYNC_PERIOD_MS) askTime();
}
