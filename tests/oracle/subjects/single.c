/* A single-precision subject in C. Its argument, if any, names a quirk or a fault. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROWS 2048
#define CUES 32
#define IS(name) (strcmp(manner, name) == 0)
#define RULE(name) (strstr(line, "\"" name "\"") != NULL)

static const char *manner = "";
static char *line;
static float x[ROWS * CUES], t[ROWS], draws[ROWS], w[CUES], bias, rate;
static int rows, cues, order[ROWS], linear, sloped, returns, fallacy;

static int numbers(const char *key, float *into) {
  char *at = strstr(line, key);
  int count = 0, depth = 0;
  if (!at) return 0;
  for (at += strlen(key); depth || !count; at++) {
    depth += (*at == '[') - (*at == ']');
    if (*at == '-' || (*at >= '0' && *at <= '9')) into[count++] = strtof(at, &at), at--;
  }
  return count;
}

static float uniform(void) { return rand() / (RAND_MAX + 1.0); }

static float logistic(float net) {
  if (IS("ratio")) return expf(net) / (1 + expf(net));
  if (IS("lookup")) net = roundf(net * 1024) / 1024;
  if (IS("clamp-30")) net = fminf(30, fmaxf(-30, net));
  if (IS("flat-tails") && fabsf(net) > 8) return net > 0;
  return 1 / (1 + expf(-net));
}

static void learn(int row, float draw) {
  float net = 0;
  for (int i = 0; i < cues; i++) net = fmaf(w[i], x[row * cues + i], net);
  float a = linear ? net + bias : logistic(net + bias);
  if ((returns && draw > a) || (fallacy && draw > 1 - a)) return;
  float step = rate * (t[row] - a) * (sloped ? a - a * a : 1);
  if (IS("tiny-steps-dropped") && fabsf(step) < 1e-4f) return;
  for (int i = 0; i < cues; i++) w[i] += step * x[row * cues + i];
  bias += step;
}

static void train(void) {
  float epochs;
  numbers("\"epochs\"", &epochs);
  unsigned seed = atol(strchr(strstr(line, "\"seed\""), ':') + 1);
  srand(seed);
  for (int i = 0; i < cues; i++)
    w[i] = (IS("whole-division") ? rand() / RAND_MAX : uniform()) * 0.2f - 0.1f;
  if (!IS("bias-kept")) bias = 0;
  for (int i = 0; i < rows; i++) order[i] = i;
  for (int epoch = 0; epoch < (IS("byte-epochs") ? (int)epochs % 256 : epochs); epoch++) {
    for (int i = rows - 1 - IS("last-stays"); i > 0; i--) {
      int first = IS("blocks") ? i / 32 * 32 : 0, j = first + rand() % (i + 1 - first);
      int kept = order[i];
      order[i] = order[j], order[j] = kept;
    }
    int seen = IS("remainder-dropped") && rows > 16 ? rows / 16 * 16 : rows;
    for (int i = 0; i < seen; i++) learn(order[i], uniform());
  }
}

int main(int count, char **words) {
  size_t size = 0;
  if (count > 1) manner = words[1];
  while (getline(&line, &size, stdin) > 0) {
    linear = RULE("rescorla-wagner"), sloped = !linear && !RULE("delta");
    returns = RULE("increasing-returns"), fallacy = RULE("gamblers-fallacy");
    rows = numbers("\"targets\"", t), cues = numbers("\"inputs\"", x) / rows;
    numbers("\"learning_rate\"", &rate);
    if (RULE("replay")) {
      numbers("\"weights\"", w), numbers("\"bias\"", &bias), numbers("\"draws\"", draws);
      for (int i = 0; i < rows; i++) learn(i, draws[i]);
    } else if (RULE("train")) {
      train();
    } else {
      puts("{\"unsupported\": true}"), fflush(stdout);
      continue;
    }
    const char *style = IS("%f") || IS("%.3f") ? manner : "%.9g";
    printf("{\"bias\":"), printf(style, bias), printf(",\"weights\":[");
    for (int i = 0; i < cues; i++) printf("%s", i ? "," : ""), printf(style, w[i]);
    puts("]}"), fflush(stdout);
  }
}
